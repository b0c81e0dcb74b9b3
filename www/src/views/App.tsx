import { Cpu, FlaskConical, Monitor, Moon, Sun, TriangleAlert } from 'lucide-preact';
import { useEffect, useErrorBoundary } from 'preact/hooks';
import { messageOf } from '../model/format.ts';
import { areSettingsOpen, connection } from '../state/provider.ts';
import { href, route } from '../state/route.ts';
import { nextTheme, theme } from '../state/theme.ts';
import { opened } from '../state/workspace.ts';
import { IconButton } from './common/Button.tsx';
import { Empty } from './common/Empty.tsx';
import { Notices } from './common/Notices.tsx';
import { Foundry } from './foundry/Foundry.tsx';
import { SettingsDialog } from './SettingsDialog.tsx';
import { Studio } from './studio/Studio.tsx';

const VIEWS = { studio: 'Studio', foundry: 'Foundry' } as const;
const THEME_ICONS = { system: Monitor, light: Sun, dark: Moon };

function TopBar() {
  const { label, model, isSimulated } = connection.value;
  return (
    <header class="topbar">
      <span class="brand">
        <img src="./favicon.svg" alt="" width={24} height={24} />
        <span>stilt</span>
      </span>
      <nav aria-label="Views">
        {(['studio', 'foundry'] as const).map((view) => (
          <a key={view} href={href(view)} aria-current={route.value.view === view ? 'page' : undefined}>
            {VIEWS[view]}
          </a>
        ))}
      </nav>
      <button
        type="button"
        class={isSimulated ? 'provider simulated' : 'provider'}
        title="Choose a provider"
        onClick={() => {
          areSettingsOpen.value = true;
        }}
      >
        {isSimulated ? <FlaskConical /> : <Cpu />}
        <span>{isSimulated ? label : `${label} · ${model || 'choose a model'}`}</span>
      </button>
      <IconButton icon={THEME_ICONS[theme.value]} label={`Theme: ${theme.value}`} onClick={nextTheme} />
    </header>
  );
}

export function Unavailable({ reason }: { reason: string }) {
  return (
    <main class="unavailable">
      <Empty icon={TriangleAlert} title="Studio cannot go on">
        {reason}
      </Empty>
    </main>
  );
}

export function App() {
  const [crash] = useErrorBoundary(console.error);
  const { view, key } = route.value;
  useEffect(() => {
    document.title = `Stilt ${VIEWS[view]}`;
  }, [view]);
  if (crash) return <Unavailable reason={`${messageOf(crash)} Reload the page to carry on from your draft.`} />;
  return (
    <>
      <TopBar />
      {view === 'foundry' ? <Foundry entryKey={key} /> : opened.value && <Studio document={opened.value} />}
      {areSettingsOpen.value && <SettingsDialog />}
      <Notices />
    </>
  );
}
