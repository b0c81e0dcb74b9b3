import { effect } from '@preact/signals';
import * as v from 'valibot';
import { preference } from './storage.ts';

const THEMES = ['system', 'light', 'dark'] as const;

export const theme = preference('theme', v.picklist(THEMES), 'system');

export function nextTheme(): void {
  theme.value = THEMES[THEMES.indexOf(theme.value) + 1] ?? 'system';
}

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});
