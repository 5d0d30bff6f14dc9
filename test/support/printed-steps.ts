// Reads the steps that `diff cdk.out --stack` prints, as a person would.

/**
 * The deploys that the steps ask for. Each has the app, `old` or `new`, the props to set by router, the destinations
 * to give a temporary queue, and the lines of code that the app has been given so far.
 */
export function deploysIn(stdout) {
  const added = { old: [], new: [] };
  return [...stdout.matchAll(/^\d+\. (.*)$/gm)].flatMap(([, step]) => {
    const lines = [
      ...[...step.matchAll(/`(Aspects\..*?)`/g)].map(([, line]) => line),
      ...[...step.matchAll(/`(renameLogicalId.*?)` on the stack/g)].map(([, call]) => `stack.${call}`),
    ];
    for (const app of step.startsWith('In both apps') ? ['old', 'new'] : ['new']) added[app].push(...lines);
    const [, app] = /Deploy the (old|new) app/.exec(step) ?? [];
    const props = {};
    for (const [, prop, value, routers] of step.matchAll(/`(\w+): (true|false)` on ((?:`[^`]+`(?:, )?)+)/g)) {
      for (const [, router] of routers.matchAll(/`([^`]+)`/g))
        props[router] = { ...props[router], [prop]: value === 'true' };
    }
    const [, temporary] = /a temporary queue for `([^`]+)`/.exec(step) ?? [];
    return app ? { app, props, temporary, lines: [...added[app]] } : [];
  });
}

export function runLines(cdk, stack, lines) {
  new Function('stack', 'Aspects', 'CfnSubscription', lines.join(';'))(stack, cdk.Aspects, cdk.aws_sns.CfnSubscription);
}
