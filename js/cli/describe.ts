// A stilt and a run's plan, in words.

import type { Estimate, Knob } from 'stilt';
import { callBounds, integer, plural } from './format.ts';

export function knobRange(knob: Knob): string {
  return knob.input === 'slider'
    ? knob.steps.map(({ title, value }) => `${value} (${title})`).join(', ')
    : `${knob.min} to ${knob.max}`;
}

export function describePlan({ calls, criticalPath, loops }: Estimate, knobs: Record<string, number>): string {
  const settings = Object.entries(knobs).map(([id, value]) => `${id}=${value}`);
  const cost = [
    callBounds(calls),
    `longest chain ${integer(criticalPath)}`,
    ...(loops > 1 ? [plural(loops, 'loop')] : []),
  ];
  return cost.join(', ') + (settings.length > 0 ? ` (${settings.join(', ')})` : '');
}
