import type { JSX } from 'preact';
import type * as rpc from '../protocol';
import { Icon } from './widgets';

const todoIcons = { pending: 'circle-large', in_progress: 'arrow-circle-right', completed: 'pass-filled' };

export function TodoList({ todos }: { todos: rpc.Todo[] }): JSX.Element {
  return (
    <ul class="todos">
      {todos.map(({ text, status }) => (
        <li class={status}>
          <Icon name={todoIcons[status]} />
          {text}
          <span class="hidden">{status.replace('_', ' ')}</span>
        </li>
      ))}
    </ul>
  );
}
