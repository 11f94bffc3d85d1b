// What the chat shows with no thread in it.

import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Connection } from '../bridge';
import { ago, sentence, titleOf } from '../wording';
import { focusComposer } from './focus';
import { call, onEvent, run, shared, showThread } from './host';
import { useLoaded } from './load';
import { status } from './state';
import { Button, Icon } from './widgets';

function Page({ icon, title, children }: { icon: string; title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <main class="welcome">
      <Icon name={icon} />
      <h1>{title}</h1>
      {children}
    </main>
  );
}

export function Unavailable({ connection }: { connection: Connection }): JSX.Element {
  if (connection.phase === 'failed') {
    return (
      <Page icon="debug-disconnect" title="The agent is not running">
        <p class="plain" role="alert">
          {sentence(connection.reason)}
        </p>
        <div class="buttons">
          <Button kind="primary" label="Restart" onClick={() => run('restart')} />
          <Button label="Show log" onClick={() => run('showLog')} />
        </div>
      </Page>
    );
  }
  return connection.phase === 'untrusted' ? (
    <Page icon="workspace-untrusted" title="This folder is not trusted">
      <p>The agent reads files and runs commands, so it stays off in Restricted Mode.</p>
      <Button kind="primary" label="Manage Workspace Trust" onClick={() => run('manageTrust')} />
    </Page>
  ) : (
    <Page icon="folder-opened" title="No folder is open">
      <p>The agent works in a folder, and keeps its threads with it.</p>
      <Button kind="primary" label="Open Folder" onClick={() => run('openFolder')} />
    </Page>
  );
}

export function Welcome(): JSX.Element {
  if (shared.connection.value.phase !== 'ready' || !status.value)
    return (
      <main class="welcome" aria-busy>
        <Icon name="loading" />
      </main>
    );
  const { model, modelProblem } = status.value;
  if (modelProblem) {
    return (
      <Page icon="key" title="Connect a model">
        <p>
          {model
            ? sentence(modelProblem)
            : 'Use a key from Anthropic, OpenAI, Google or OpenRouter, or a model on this machine.'}
        </p>
        <Button kind="primary" label="Connect a provider" onClick={() => run('setUp')} />
      </Page>
    );
  }
  return (
    <Page icon="comment-discussion" title="What shall we work on?">
      <p>The agent reads, edits and runs your code. You can rewind what it changes and keep your own work.</p>
      {shared.folder.value && (
        <Button
          icon="root-folder"
          label={shared.folder.value}
          title="Choose another folder"
          onClick={() => run('selectFolder')}
        />
      )}
      <Recent />
    </Page>
  );
}

function Recent(): JSX.Element | null {
  const [news, setNews] = useState(0);
  useEffect(() => {
    // One read covers all that happens in the next moment.
    const stop = onEvent(({ method }) => {
      if (method !== 'thread/updated' && method !== 'thread/deleted') return;
      stop();
      setTimeout(() => setNews(news + 1), 250);
    });
    return stop;
  }, [news]);
  const page = useLoaded(() => call('thread/list', { limit: 4 }), [news, shared.connection.value]);
  if (!page?.threads.length) return null;
  const icons = { idle: 'comment', running: 'loading', waiting: 'bell-dot', interrupted: 'debug-pause' };
  return (
    <nav class="recent" aria-label="Recent threads">
      <div class="line spread">
        <span class="muted small">Recent</span>
        <Button kind="quiet" label="All threads" onClick={() => run('threads.focus')} />
      </div>
      {page.threads.map((thread) => (
        <button
          type="button"
          class="summary"
          key={thread.id}
          onClick={() => {
            showThread(thread.id);
            focusComposer();
          }}
        >
          <Icon name={thread.unread && thread.status === 'idle' ? 'circle-filled' : icons[thread.status]} />
          <span class="ellipsis">{titleOf(thread)}</span>
          <span class="muted small">{ago(thread.updatedAt)}</span>
        </button>
      ))}
    </nav>
  );
}
