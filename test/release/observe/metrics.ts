const lineOf = (source, namespace, name, dimensions) => `${source} ${namespace} ${name} by ${dimensions.toSorted()}`;

/** The metrics that the runtime's functions have written. */
export function functionMetrics(local) {
  return local
    .events('metric')
    .map(({ namespace, name, dimensions }) => lineOf('written', namespace, name, Object.keys(dimensions)));
}

/** The metrics in log lines of CloudWatch's embedded metric format. */
export function loggedMetrics(lines) {
  return lines
    .flatMap((line) => JSON.parse(line)._aws.CloudWatchMetrics)
    .flatMap(({ Namespace, Dimensions, Metrics }) =>
      Metrics.flatMap(({ Name }) => Dimensions.map((names) => lineOf('written', Namespace, Name, names))),
    );
}

/** The metrics that a construct's methods give, on which users build alarms. */
export function constructMetrics(...metrics) {
  return metrics.map(({ namespace, metricName, dimensions }) =>
    lineOf('offered', namespace, metricName, Object.keys(dimensions)),
  );
}
