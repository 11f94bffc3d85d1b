import { render, type JSX } from 'preact';
import type { ViewAction } from '../bridge';
import { Composer } from './Composer';
import { Dock } from './Dock';
import { compose, keepDraft, send } from './draft';
import { focusApproval, focusComposer, followFocus } from './focus';
import { connect, shared } from './host';
import { Notices } from './Notices';
import { RewindDialog } from './Rewind';
import { preview, rewound } from './rewinding';
import { conversation, followThread } from './state';
import './styles/main.css';
import { Transcript } from './Transcript';
import { Unavailable, Welcome } from './Welcome';

function App(): JSX.Element {
  const connection = shared.connection.value;
  if (connection.phase !== 'ready' && connection.phase !== 'starting') return <Unavailable connection={connection} />;
  return (
    <>
      {conversation.value ? <Transcript key={conversation.value.id} of={conversation.value} /> : <Welcome />}
      <footer>
        <Notices />
        <Dock />
        <Composer />
      </footer>
      <RewindDialog />
    </>
  );
}

function act(request: ViewAction): void {
  if (request.action === 'compose') compose(undefined, request.attachments);
  if (request.action === 'send') send(request.input);
  if (request.action === 'rewound') rewound.value = { ...request.result, conversation: false };
  else if (request.action === 'preview') preview.value = request;
  else if (request.action === 'focusApproval') requestAnimationFrame(focusApproval);
  else focusComposer();
}

followThread();
followFocus();
keepDraft();
render(<App />, document.getElementById('app') ?? document.body);
connect(act);
