import { render } from 'preact';
import { App } from './app';
import { takeToken } from './data/call';
import './styles/base.css';
import './styles/components.css';
import './styles/views.css';

takeToken();
// A new link that is pasted into an open tab changes only the fragment.
addEventListener('hashchange', () => takeToken() && location.reload());
render(<App />, document.body);
