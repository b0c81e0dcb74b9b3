import { useId } from 'preact/hooks';
import type { Knob, KnobType } from 'stilt';
import type { Form } from '../../state/form.ts';

const GROUPS: Record<KnobType, string> = { nodes: 'Nodes', loops: 'Loops', recursion: 'Recursion', generic: 'General' };

interface Props<Input extends Knob['input']> {
  knob: Knob & { input: Input };
  value: number;
  onTurn: (value: number) => void;
}

function Stops({ knob, value, onTurn }: Props<'slider'>) {
  const name = useId();
  return (
    <fieldset class="knob">
      <legend>{knob.name}</legend>
      <div class="stops">
        {knob.steps.map((stop, index) => (
          <label key={index}>
            <input type="radio" name={name} checked={stop.value === value} onChange={() => onTurn(stop.value)} />
            <span>{stop.title}</span> <b>{stop.value}</b>
          </label>
        ))}
      </div>
    </fieldset>
  );
}

function Range({ knob, value, onTurn }: Props<'numerical'>) {
  const { name, type, min, max } = knob;
  const isWhole = [min, max, knob.default].every(Number.isInteger) && (type !== 'generic' || max - min > 2);
  const step = isWhole || max === min ? 1 : 10 ** (Math.floor(Math.log10(max - min) + 0.5) - 2);
  const turn = ({ currentTarget: field }: { currentTarget: HTMLInputElement }): void => {
    const typed = field.valueAsNumber;
    // If the knob ends up where it was, nothing is rendered, and the field would keep what was typed.
    field.valueAsNumber = value;
    if (!Number.isNaN(typed)) onTurn(typed);
  };
  return (
    <fieldset class="knob">
      <legend>{name}</legend>
      <div class="range">
        <small>{min}</small>
        <input
          type="range"
          aria-label={name}
          style={{ '--filled': `${(100 * (value - min)) / (max - min || 1)}%` }}
          {...{ min, max, step, value }}
          onInput={(event) => onTurn(event.currentTarget.valueAsNumber)}
        />
        <small>{max}</small>
        <input type="number" aria-label={`${name}, exact value`} step="any" {...{ min, max, value }} onChange={turn} />
      </div>
    </fieldset>
  );
}

export function Knobs({ form }: { form: Form }) {
  return (
    <div class="knobs">
      {Object.entries(GROUPS).map(([type, title]) => {
        const knobs = form.knobs.value.filter((knob) => knob.type === type);
        if (knobs.length === 0) return null;
        return (
          <fieldset key={type} class="knob-group">
            <legend>{title}</legend>
            {knobs.map((knob) => {
              const value = form.values.value[knob.id] ?? knob.default;
              const onTurn = (turned: number): void => form.turn(knob.id, turned);
              return knob.input === 'slider' ? (
                <Stops key={knob.id} {...{ knob, value, onTurn }} />
              ) : (
                <Range key={knob.id} {...{ knob, value, onTurn }} />
              );
            })}
          </fieldset>
        );
      })}
    </div>
  );
}
