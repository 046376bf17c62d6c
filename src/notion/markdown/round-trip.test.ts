import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { dialectOf } from './dialect.ts';
import {
  anyPage,
  anyRuns,
  anyText,
  applyEdits,
  asParsed,
  editsFor,
  PAGE,
  SEEDED,
  STYLES,
  stored,
} from './fixtures.test-helper.ts';
import { parseInline, parseMarkdown } from './parse.ts';
import { renderInline, renderMarkdown } from './render.ts';

describe.each(STYLES)('%s', (style) => {
  const read = (markdown) => parseMarkdown(markdown, dialectOf(style));

  it('reads text back as it was', () => {
    const property = fc.property(anyRuns, (runs) => {
      const markdown = renderInline(runs, style);
      expect(parseInline(markdown, dialectOf(style)), JSON.stringify(markdown)).toEqual({ runs, notes: [] });
    });
    fc.assert(property, { ...SEEDED, numRuns: SEEDED.numRuns * 10 });
  });

  it('reads blocks back as they were, and finds no edit in them', () => {
    const property = fc.property(anyPage, (page) => {
      const markdown = renderMarkdown(page, style);
      const { nodes, notes } = read(markdown);
      expect({ nodes, notes }, JSON.stringify(markdown)).toEqual({ nodes: asParsed(page), notes: [] });
      expect(editsFor(page, markdown, style)).toEqual([]);
    });
    fc.assert(property, SEEDED);
  });

  it('turns any change of the text into edits that give the changed text', () => {
    const splice = fc.tuple(
      fc.nat(),
      fc.nat(40),
      fc.oneof(
        anyText,
        anyPage.map((page) => renderMarkdown(stored(asParsed(page)), style)),
      ),
    );
    const property = fc.property(anyPage, splice, (page, [position, length, added]) => {
      const markdown = renderMarkdown(page, style);
      const start = position % (markdown.length + 1);
      const edited = markdown.slice(0, start) + added + markdown.slice(start + length);
      // A synced reference that is written back empty leaves its original as it is.
      const holdsCopy = (nodes, isEmpty) =>
        nodes.some(
          ({ content, children }) =>
            (content.synced_from && isEmpty === (children.length === 0)) || holdsCopy(children, isEmpty),
        );
      fc.pre(!(holdsCopy(page, false) && holdsCopy(read(edited).nodes, true)));
      const result = applyEdits(page, editsFor(page, edited, style), PAGE);
      // Labels follow their targets, markers cannot be edited and a ratio cannot be unset, so these do not count.
      const comparable = (nodes) =>
        JSON.stringify(read(renderMarkdown(asParsed(nodes), style)).nodes, (key, value) =>
          key === 'block_type' || key === 'width_ratio'
            ? undefined
            : value?.type === 'mention'
              ? { ...value, plain_text: '' }
              : value,
        );
      expect(JSON.parse(comparable(result)), JSON.stringify([markdown, edited])).toEqual(
        JSON.parse(comparable(read(edited).nodes)),
      );
    });
    fc.assert(property, SEEDED);
  });
});
