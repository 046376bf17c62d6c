/** What an agent asks for, by flags or by a mutation, as the call that is staged. */
import { z } from 'zod';
import type { Call } from '../../changes/calls/call.ts';
import type { Link } from '../../changes/calls/remote.ts';
import { UsageError } from '../connector.ts';
import type { Plan } from '../remote-operation.ts';
import { FIELD_NAMES, FIELDS, type Issue, type Named } from './fields.ts';
import { findIssue, findOne, findState, soleTeam, withId } from './lookups.ts';

const QUOTED_LENGTH = 100;

/** An id, or a name. */
const reference = z.string().min(1).max(500);
const issueInput = z
  .strictObject({
    title: z.string().trim().min(1).max(255),
    description: z.string().nullable(),
    priority: z.int().min(0).max(4),
    estimate: z.int().min(0).max(1_000_000).nullable(),
    dueDate: z.iso.date().nullable(),
    teamId: reference,
    stateId: reference,
    labelIds: z.array(reference).max(50),
    assigneeId: reference.nullable(),
    projectId: reference.nullable(),
    projectMilestoneId: reference.nullable(),
    cycleId: reference.nullable(),
    parentId: reference.nullable(),
  })
  .partial();
const commentInput = z.strictObject({
  issueId: reference,
  body: z.string().regex(/\S/, 'it is empty'),
  parentId: reference.optional(),
});

type Wanted = z.output<typeof issueInput>;

function checked<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(input);
  if (!error) return data;
  throw new UsageError(error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; '));
}

/** Null clears a field and undefined leaves it, so neither is looked up. */
async function unlessEmpty<Found>(
  given: string | null | undefined,
  find: (reference: string) => Promise<Found>,
): Promise<Found | null | undefined> {
  return typeof given === 'string' ? find(given) : given;
}

async function fieldsFor(link: Link, wanted: Wanted, team: Named, issue?: Issue): Promise<Call['fields']> {
  const inTeam = { team: withId(team.id) };
  const usable = { or: [inTeam, { team: { null: true } }] };
  const projectId = await unlessEmpty(wanted.projectId, (name) => findOne(link, 'project', name));
  const project = projectId ?? (issue?.project as Named | null | undefined);
  const inProject = project ? { project: withId(project.id) } : undefined;
  const [stateId, assigneeId, cycleId, projectMilestoneId, parentId, labels] = await Promise.all([
    unlessEmpty(wanted.stateId, (name) => findState(link, name, team)),
    unlessEmpty(wanted.assigneeId, (name) => findOne(link, 'user', name)),
    unlessEmpty(wanted.cycleId, (name) => findOne(link, 'cycle', name, inTeam)),
    unlessEmpty(wanted.projectMilestoneId, (name) => findOne(link, 'milestone', name, inProject)),
    unlessEmpty(wanted.parentId, (name) => findIssue(link, name)),
    wanted.labelIds && Promise.all(wanted.labelIds.map((name) => findOne(link, 'label', name, usable))),
  ]);
  const found = {
    ...wanted,
    ...{ stateId, assigneeId, cycleId, projectId, projectMilestoneId, parentId },
    teamId: wanted.teamId || !issue ? team : undefined,
    labelIds: labels && { nodes: labels },
  };
  const given = FIELD_NAMES.filter((name) => found[name] !== undefined);
  return Object.fromEntries(
    given.map((name) => [name, { label: FIELDS[name].label, ...FIELDS[name].valueOf(found[name]) }]),
  );
}

function subjectOf({ id, identifier, title, url }: Issue): Call['subject'] {
  return { id, title: `${identifier} ${title}`, url };
}

export function placeOf({ id, key }: Named): { id: string; title: string } {
  return { id, title: key ?? id };
}

export function creation(input: unknown): Plan {
  const wanted = checked(issueInput.required({ title: true }), input);
  return async (link) => {
    const team = await (wanted.teamId ? findOne(link, 'team', wanted.teamId) : soleTeam(link));
    return {
      kind: 'create',
      removable: true,
      id: crypto.randomUUID(),
      summary: `Create the issue "${wanted.title}" in ${team.key}`,
      subject: { id: team.id, title: FIELDS.teamId.valueOf(team).text },
      places: [placeOf(team)],
      fields: await fieldsFor(link, wanted, team),
    };
  };
}

export function update(issueId: unknown, input: unknown): Plan {
  const [target, wanted] = [checked(z.object({ id: reference }), { id: issueId }).id, checked(issueInput, input)];
  if (Object.values(wanted).every((value) => value === undefined)) throw new UsageError('name a field to change');
  return async (link) => {
    const issue = await findIssue(link, target);
    const team = wanted.teamId ? await findOne(link, 'team', wanted.teamId) : issue.team;
    const fields = await fieldsFor(link, wanted, team, issue);
    const subject = subjectOf(issue);
    const labels = Object.values(fields).map(({ label }) => label);
    const summary = `Set ${labels.join(', ')} on "${subject.title}"`;
    const places = (team.id === issue.team.id ? [team] : [issue.team, team]).map(placeOf);
    return { kind: 'update', id: issue.id, summary, subject, places, fields };
  };
}

export function comment(input: unknown): Plan {
  const { issueId, body, parentId } = checked(commentInput, input);
  return async (link) => {
    const issue = await findIssue(link, issueId);
    const subject = subjectOf(issue);
    const parent = await unlessEmpty(parentId, (id) =>
      findOne<{ id: string; body: string }>(link, 'comment', id, { issue: withId(subject.id) }),
    );
    const fields = {
      issueId: { label: 'On', value: subject.id, text: subject.title },
      ...(parent && {
        parentId: { label: 'In reply to', value: parent.id, text: parent.body.slice(0, QUOTED_LENGTH) },
      }),
      body: { label: 'Comment', value: body, text: body },
    };
    return {
      kind: 'comment',
      removable: true,
      id: crypto.randomUUID(),
      summary: `Comment on "${subject.title}"`,
      subject,
      places: [placeOf(issue.team)],
      fields,
    };
  };
}
