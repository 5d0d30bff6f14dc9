// Traffic by hour, as stacked bars. The arrow keys move along them.

import { scaleLinear, scaleUtc } from 'd3-scale';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Traffic } from '../../../operations/traffic/traffic';
import { Empty } from '../components/states';
import { useWidth } from '../components/use-width';
import { count, number, sum } from '../data/format';

interface Props {
  readonly traffic: Traffic;
  /** Counts only what this one got. */
  readonly receiver?: string;
}

const HOUR_MILLIS = 3_600_000;
const [HEIGHT, LEFT, TOP, BOTTOM] = [190, 44, 8, 22];
const SERIES = ['routed', 'dropped', 'parked'] as const;

export function Hours(props: Props): VNode {
  return props.traffic.messages > 0 ? (
    <Bars {...props} />
  ) : (
    <Empty>No message was counted in this time. A message is counted about three minutes after its publish.</Empty>
  );
}

function Bars({ traffic, receiver }: Props): VNode {
  const [box, width] = useWidth();
  const [pointed, setPointed] = useState<number>();
  const bars = traffic.hours.map(({ hour, count: all, parked, dropped, to }) => ({
    hour,
    start: Date.parse(hour),
    ...(receiver === undefined
      ? { routed: all - parked - dropped, dropped, parked }
      : { routed: Object.entries(to).find(([name]) => name === receiver)?.[1] ?? 0, dropped: 0, parked: 0 }),
  }));
  const totalOf = (bar: (typeof bars)[number]): number => sum(SERIES.map((name) => bar[name]));
  const x = scaleUtc([Date.parse(traffic.since), Date.parse(traffic.until)], [LEFT, width]);
  const y = scaleLinear([0, Math.max(1, ...bars.map(totalOf))], [HEIGHT - BOTTOM, TOP]).nice(4);
  const step = x(HOUR_MILLIS) - x(0);
  const at = Math.min(pointed ?? Infinity, bars.length - 1);
  const chosen = bars[at] as (typeof bars)[number];
  const reading = `${chosen.hour.slice(0, 16).replace('T', ' ')} UTC: ${count(totalOf(chosen))}`;
  const tickLabel = (date: Date): string =>
    date.getUTCHours() === 0
      ? date.toLocaleDateString('en-US', { month: 'short', day: 'numeric', timeZone: 'UTC' })
      : date.toISOString().slice(11, 16);
  const move = (event: KeyboardEvent): void => {
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: bars.length - 1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    setPointed(Math.max(0, next));
  };
  return (
    <>
      <div
        ref={box}
        class="hours"
        role="slider"
        tabIndex={0}
        aria-label="Hour"
        aria-valuemin={0}
        aria-valuemax={bars.length - 1}
        aria-valuenow={at}
        aria-valuetext={reading}
        onKeyDown={move}
      >
        <svg width={width} height={HEIGHT} aria-hidden="true">
          {y
            .ticks(4)
            .filter(Number.isInteger)
            .map((tick) => (
              <g key={tick}>
                <line x1={LEFT} x2={width} y1={y(tick)} y2={y(tick)} />
                <text x={LEFT - 8} y={y(tick) + 4} text-anchor="end">
                  {tick.toLocaleString('en-US', { notation: 'compact' })}
                </text>
              </g>
            ))}
          {x
            .ticks(Math.min(8, width / 110))
            .filter((tick) => x(tick) < width - 20)
            .map((tick) => (
              <text key={tick.getTime()} x={x(tick)} y={HEIGHT - 4} text-anchor="middle">
                {tickLabel(tick)}
              </text>
            ))}
          {bars.map((bar, index) => (
            <g key={bar.hour} class={index === at ? 'chosen' : undefined} onPointerEnter={() => setPointed(index)}>
              <rect class="lane" x={x(bar.start)} width={step} y={TOP} height={HEIGHT - BOTTOM - TOP} />
              {SERIES.map((name, layer) => {
                const below = sum(SERIES.slice(0, layer).map((each) => bar[each]));
                const height = Math.max(1, y(0) - y(bar[name]));
                return (
                  bar[name] > 0 && (
                    <rect
                      key={name}
                      class={name}
                      x={x(bar.start) + step * 0.1}
                      width={Math.max(1, step * 0.8)}
                      y={y(below) - height}
                      height={height}
                    />
                  )
                );
              })}
            </g>
          ))}
        </svg>
      </div>
      <div class="legend">
        <span class="grow">{reading}</span>
        {receiver === undefined &&
          SERIES.map((name) => (
            <span key={name}>
              <i class={name} /> {number(chosen[name])} {name}
            </span>
          ))}
      </div>
    </>
  );
}
