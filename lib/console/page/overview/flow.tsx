// The picture of the flow. Its nodes are links, so it works by keyboard, and only its edges are drawn.

import { hierarchy, tree } from 'd3-hierarchy';
import { scaleSqrt } from 'd3-scale';
import { linkHorizontal } from 'd3-shape';
import type { VNode } from 'preact';
import { Link } from 'wouter-preact';
import type { Traffic } from '../../../operations/traffic/traffic';
import { printable } from '../../../util/text';
import { Search, Segments } from '../components/controls';
import { Card, Empty } from '../components/states';
import { useWidth } from '../components/use-width';
import { number } from '../data/format';
import { usePlace } from '../data/place';
import { type FlowNode, receiverTree, topicTree } from './flow-tree';

const ROW = 36;
const MARGIN = 36;
const NARROW = 640;
const LONG = 40;

export function Flow({ traffic }: { readonly traffic: Traffic }): VNode {
  const { params, hrefWith } = usePlace();
  const { focus, group, all, search } = params;
  const root = focus === undefined ? topicTree(traffic, params) : receiverTree(traffic, focus, params);
  const tools = (
    <>
      {(focus ?? group ?? all) !== undefined && (
        <Link href={hrefWith({ focus: undefined, group: undefined, all: undefined })}>← Whole topic</Link>
      )}
      {focus === undefined && traffic.receivers.length > 10 && (
        <Segments
          label="Grouping"
          param="view"
          options={[
            ['groups', 'Grouped'],
            ['each', 'Each'],
          ]}
        />
      )}
      {focus === undefined && <Search label="Search receivers" />}
    </>
  );
  const none =
    focus !== undefined
      ? 'It got nothing in this time.'
      : (search ?? group)
        ? 'No receiver has such a name.'
        : 'The router knows of no receiver yet.';
  return (
    <Card
      title={focus === undefined ? `Flow${group ? ` to ${printable(group)}*` : ''}` : `What ${printable(focus)} gets`}
      tools={tools}
    >
      {root.children?.length ? <Tree root={root} inward={focus !== undefined} /> : <Empty>{none}</Empty>}
      {focus === undefined && (
        <small class="muted">
          A message counts once for each receiver that gets it. Choose a receiver to see its types.
        </small>
      )}
    </Card>
  );
}

/** Messages go from left to right, so an `inward` tree has its root on the right. */
function Tree({ root, inward }: { readonly root: FlowNode; readonly inward: boolean }): VNode {
  const [box, width] = useWidth();
  const isNarrow = width < NARROW;
  const data =
    isNarrow && !inward ? { ...root, children: root.children?.flatMap(({ children = [] }) => children) } : root;
  const laid = tree<FlowNode>()
    .nodeSize([ROW, 1])
    .separation((a, b) => (a.parent === b.parent ? 1 : 1.7))(hierarchy(data));
  const nodes: (typeof laid)[] = [];
  laid.eachBefore((node) => nodes.push(node));
  // In the middle of a long list, a parent would be off the screen.
  if (nodes.length > LONG)
    laid.eachAfter((node) => {
      node.x = node.children?.[0]?.x ?? node.x;
    });
  const top = Math.min(...nodes.map(({ x }) => x)) - MARGIN;
  const height = Math.max(...nodes.map(({ x }) => x)) - top + MARGIN;

  const [inner, leaf] = [isNarrow ? 92 : inward ? 220 : 130, Math.min(380, width * (isNarrow ? 0.58 : 0.38))];
  const widthOf = ({ children }: typeof laid): number => (children ? inner : leaf);
  const leftOf = (node: typeof laid): number => {
    const left = (node.depth / laid.height) * (width - leaf);
    return inward ? width - left - widthOf(node) : left;
  };
  const endOf = (node: typeof laid, right: boolean): [number, number] => [
    leftOf(node) + (right ? widthOf(node) : 0),
    node.x - top,
  ];
  const thickness = scaleSqrt([0, Math.max(1, ...nodes.slice(1).map((node) => node.data.messages ?? 0))], [1.5, 20]);
  return (
    <div ref={box} class="flow" style={{ height }}>
      <svg width={width} height={height} aria-hidden="true">
        {laid.links().map(({ source, target }, at) => (
          <path
            key={at}
            class={target.data.messages ? target.data.tone : 'idle'}
            stroke-width={thickness(target.data.messages ?? 0)}
            d={linkHorizontal()({ source: endOf(source, !inward), target: endOf(target, inward) }) ?? ''}
          />
        ))}
      </svg>
      {nodes.map((node, at) => (
        <Node key={at} node={node.data} style={{ left: leftOf(node), top: node.x - top, width: widthOf(node) }} />
      ))}
    </div>
  );
}

function Node({ node, style }: { readonly node: FlowNode; readonly style: Record<string, number> }): VNode {
  const { href, hrefWith } = usePlace();
  const { label, note, messages, tone = '', link, children } = node;
  const props = { class: `node ${children ? 'inner' : 'leaf'} ${tone} ${messages ? '' : 'idle'}`, style, title: label };
  const content = (
    <>
      <span class="label">{label}</span>
      {note && <small class="muted">{note}</small>}
      <span class="volume">{messages === undefined ? 'not counted' : number(messages)}</span>
    </>
  );
  if (!link) return <div {...props}>{content}</div>;
  return (
    <Link {...props} href={link.path ? href(link.path, link.params) : hrefWith(link.params)}>
      {content}
    </Link>
  );
}
