/** The people who use one owner's state: who a session belongs to, and who is let in, invited and removed. */

import { OWNER } from '../access/agents.ts';
import { invalid, NotionError } from '../notion/errors.ts';
import type { Owner } from '../owner/owner.ts';
import type { Session } from '../owner/sessions.ts';
import { MEMBER_LIFETIME } from '../owner/sessions.ts';
import { namesOf, parseWho } from './admission.ts';
import { Authorisations } from './authorisations.ts';
import type { Desk } from './desk.ts';
import { type Member, Members, nameOf } from './members.ts';
import { Reach } from './reach.ts';
import { Reviewer } from './reviewer.ts';
import { Sight } from './sight.ts';
import type { Entry, SignIn, Visitor } from './sign-in.ts';

export interface Who {
  /** As the audit log has it. */
  name: string;
  role: Member['role'];
  desk: Desk;
  /** Absent for the owner's credential. */
  session?: Session;
}

export interface Me extends Pick<Who, 'name' | 'role'> {
  until: string | null;
  /** Whether people sign in with Notion here. */
  hasTeam: boolean;
}

export interface MemberSummary extends Pick<Member, 'who' | 'role'> {
  name: string;
  addedAt: string;
  signedInAt: string | null;
}

export interface Roster {
  link: string;
  members: MemberSummary[];
}

export interface TeamSetup {
  publicUrl?: string;
  signIn?: SignIn;
  /** What leads a sign-in to this owner, on a host with several. It opens nothing. */
  handle?: string;
}

export class Team {
  readonly publicUrl: string | undefined;
  private readonly members: Members;
  private readonly sights = new Map<string, Sight>();

  constructor(
    readonly owner: Owner,
    private readonly setup: TeamSetup = {},
  ) {
    this.publicUrl = setup.publicUrl;
    this.members = new Members(owner.hub);
  }

  get hasSignIn(): boolean {
    return this.setup.signIn !== undefined;
  }

  /** The id of the integration that people sign in with. */
  get signInClient(): string | undefined {
    return this.setup.signIn?.app.clientId;
  }

  /** Whether the deployer has taken all of this state's owners off the lists. */
  get isDisowned(): boolean {
    const owners = this.members.list().filter(({ role }) => role === 'owner');
    return owners.length > 0 && !owners.some(({ who }) => this.admitted(who));
  }

  /** Whoever holds the state folder. */
  keeper(): Who {
    return { name: OWNER, role: 'owner', desk: this.owner };
  }

  whoHas(secret: string): Who | undefined {
    const session = this.owner.sessions.find(secret);
    if (!session) return undefined;
    if (session.member === null) return { ...this.keeper(), session };
    const member = this.admitted(session.member);
    if (!member) return undefined;
    const desk = member.role === 'owner' ? this.owner : this.reviewerFor(member);
    return { name: nameOf(member), role: member.role, desk, session };
  }

  /** Only the host can tell whether this state is the visitor's own. */
  async enter(visitor: Visitor, isOwner: boolean): Promise<Entry> {
    const { person } = visitor;
    const { hub, sessions } = this.owner;
    const isLetIn = (): boolean => isOwner || this.members.placeOf(person)?.role === 'reviewer';
    if (!isLetIn()) return { refused: true };
    const authorisations = this.authorisations();
    if (isOwner) await authorisations.connect(visitor);
    const credential = isOwner ? null : await authorisations.seal(visitor);
    // The invitation may have been withdrawn meanwhile.
    if (!isLetIn()) return { refused: true };
    const now = hub.clock.now();
    const place = this.members.placeOf(person);
    const who = place?.who ?? namesOf(person).findLast((name) => !this.members.get(name)) ?? person.id;
    const role = isOwner ? 'owner' : 'reviewer';
    const member: Member = { who, role, person, credential, addedAt: place?.addedAt ?? now, signedInAt: now };
    this.sights.delete(who);
    return hub.store.commit(() => {
      this.members.save(member);
      this.record('team.sign-in', nameOf(member), `as ${role}`);
      return { session: sessions.start({ member: who, endsAt: now + MEMBER_LIFETIME }) };
    });
  }

  roster(): Roster {
    const timeOf = (time: number): string => new Date(time).toISOString();
    const members = this.members.list().map((member) => ({
      who: member.who,
      role: member.role,
      name: nameOf(member),
      addedAt: timeOf(member.addedAt),
      signedInAt: member.signedInAt === null ? null : timeOf(member.signedInAt),
    }));
    return { link: this.link(), members };
  }

  /** Inviting someone again only gives the link again. */
  invite(given: string, actor: string): { who: string; link: string } {
    const { store, clock } = this.owner.hub;
    const [link, who] = [this.link(), parseWho(given)];
    const known = this.members.known(who);
    if (known.some(({ role }) => role === 'owner'))
      throw invalid(`${who} has signed in as an owner. Take them out of POSTERN_OWNERS and off the team first.`);
    if (known.length === 0)
      store.commit(() => {
        const addedAt = clock.now();
        this.members.save({ who, role: 'reviewer', person: null, credential: null, addedAt, signedInAt: null });
        this.record('team.invite', actor, who);
      });
    return { who, link };
  }

  remove(given: string, actor: string): Pick<Member, 'who' | 'role'> {
    const known = this.members.known(parseWho(given));
    const [first] = known;
    if (!first) throw new NotionError(404, 'object_not_found', `${given} is not on the team.`);
    this.owner.hub.store.commit(() => {
      for (const member of known) {
        this.members.remove(member.who);
        this.owner.sessions.endAll(member.who);
        this.sights.delete(member.who);
        this.record('team.remove', actor, nameOf(member));
      }
    });
    if (known.some(({ credential }) => credential)) this.owner.hub.store.scrub?.();
    return { who: first.who, role: first.role };
  }

  /** The deployer's lists are asked each time, so taking a name off them ends the sessions that it had. */
  private admitted(who: string): Member | undefined {
    const [member, admission] = [this.members.get(who), this.setup.signIn?.admission];
    if (!member?.person || !admission) return undefined;
    return admission[member.role === 'owner' ? 'mayOwn' : 'mayEnter'](member.person) ? member : undefined;
  }

  private reviewerFor({ who }: Member): Reviewer {
    const { hub } = this.owner;
    const checkMembership = (): void => {
      if (!this.admitted(who)) throw new NotionError(401, 'unauthorized', 'You are no longer on this team.');
    };
    const sight = this.sights.get(who) ?? new Sight(hub, new Reach(this.authorisations().clientOf(who), hub.clock));
    this.sights.set(who, sight);
    return new Reviewer(this.owner, sight, checkMembership);
  }

  private signIn(): SignIn {
    if (this.setup.signIn) return this.setup.signIn;
    throw invalid(
      'A team needs sign-in with Notion. Start the gateway with POSTERN_PUBLIC_URL, NOTION_OAUTH_CLIENT_ID and NOTION_OAUTH_CLIENT_SECRET.',
    );
  }

  private authorisations(): Authorisations {
    return new Authorisations(this.owner.hub, this.members, this.signIn());
  }

  private link(): string {
    return `${this.signIn().publicUrl}/#team=${this.setup.handle ?? 'review'}`;
  }

  private record(action: string, actor: string, detail: string): void {
    this.owner.hub.audit.record({ actor, action, verdict: 'configured', detail });
  }
}
