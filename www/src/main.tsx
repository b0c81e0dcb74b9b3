import '@fontsource-variable/inter/wght.css';
import '@fontsource-variable/jetbrains-mono/wght.css';
import './styles/index.css';
import { render } from 'preact';
import { validate } from 'stilt';
import { attempt } from './model/attempt.ts';
import { loadSession } from './state/local.ts';
import { reporting } from './state/notices.ts';
import { loadLatest } from './state/versions.ts';
import { startWorkspace } from './state/workspace.ts';
import { App, Unavailable } from './views/App.tsx';

const root = document.getElementById('app') as HTMLElement;
const { error } = attempt(() => validate(''));

if (error) render(<Unavailable reason={error.message} />, root);
else {
  const readFolder = () => reporting('Could not read the served folder', loadSession);
  await Promise.all([readFolder(), reporting('Could not read your saved stilts', loadLatest)]);
  // The files may have been changed in another editor meanwhile.
  addEventListener('focus', readFolder);
  startWorkspace();
  render(<App />, root);
}
