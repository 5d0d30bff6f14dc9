// What a test can do with a tab of the chat example, and see in it.

import { expect } from 'vitest';

export const PATIENTLY = { timeout: 60_000, interval: 100 };

export async function enter({ page }, name, room) {
  await page.getByLabel('Name').fill(name);
  await page.getByLabel('Room', { exact: true }).fill(room);
  await page.getByRole('button', { name: 'Join' }).click();
}

export async function say({ page }, text) {
  await page.getByLabel('Message', { exact: true }).fill(text);
  await page.getByRole('button', { name: 'Send' }).click();
}

export const texts = ({ page }, selector) => expect.poll(() => page.locator(selector).allTextContents(), PATIENTLY);

/** Gives a function, which gives each status that the tab has shown since now. */
export async function statesOf({ page }) {
  await page.evaluate(`{
    window.states = [];
    const observer = new MutationObserver((changes) => states.push(...changes.map((c) => c.addedNodes[0].data)));
    observer.observe(document.getElementById('state'), { childList: true });
  }`);
  return () => page.evaluate('states');
}

/** Runs this in the test each time that the tab is about to make an offer or an answer, which waits for it. */
export async function beforeDescription({ page }, action) {
  await page.exposeFunction('beforeDescription', action);
  await page.evaluate(`{
    const { setLocalDescription } = RTCPeerConnection.prototype;
    RTCPeerConnection.prototype.setLocalDescription = async function () {
      await beforeDescription();
      return setLocalDescription.call(this);
    };
    null;
  }`);
}

/** Has a page list its peer connections in `connections`, each with the states that it has been in. */
export const recordConnections = (page) =>
  page.evaluate(`{
    window.connections = [];
    window.RTCPeerConnection = class extends RTCPeerConnection {
      constructor(...given) {
        super(...given);
        const states = [];
        connections.push(states);
        this.addEventListener('connectionstatechange', () => states.push(this.connectionState));
      }
    };
    null;
  }`);
/** Where two calls cross, one never connects. */
export const connectionsOf = ({ page }) =>
  page.evaluate(`connections.filter((states) => states.includes('connected'))`);
