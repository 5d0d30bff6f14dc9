/** Each command, how many arguments it takes, and its flags with their defaults, as --help gives them. */
export async function flags(build) {
  const help = async (...args) => (await build.run([...args, '--help'])).stdout;
  const overview = await help();
  const commands = entriesOf(overview, 'Commands')
    .map((entry) => entry.split(' ')[0])
    .filter((name) => name !== 'help');
  const lines = flagsOf('sns-router', overview);
  for (const name of commands) {
    const text = await help(name);
    const usage = text.split('\n')[0].replace('[options]', '');
    const positional = [...usage.matchAll(/[<[][\w-]+(\.\.\.)?[>\]]/g)];
    lines.push(...positional.map(([, many = ''], at) => `${name} argument ${at + 1}${many}`), ...flagsOf(name, text));
  }
  return lines;
}

function flagsOf(command, help) {
  return entriesOf(help, 'Options').flatMap((entry) => {
    const [term] = entry.split(/ {2,}/);
    const fallback = entry.replace(/\s+/g, ' ').match(/\(default: [^)]*\)/)?.[0];
    const names = term.match(/(?<![\w<])--?[\w-]+/g).map((flag) => `${command} ${flag}`);
    return names.flatMap((name) => [
      term.includes('<') ? `${name} VALUE` : name,
      ...(fallback ? [`${name} ${fallback}`] : []),
    ]);
  });
}

function entriesOf(help, heading) {
  const section = help.split('\n\n').find((text) => text.startsWith(`${heading}:`)) ?? '';
  return section.split(/\n {2}(?=\S)/).slice(1);
}
