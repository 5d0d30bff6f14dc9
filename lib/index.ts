export { type FilterPolicy, matchesFilterPolicy } from './filter/match';
export { matchesBodyFilterPolicy } from './filter/match-body';
export { filterPolicyProblems } from './filter/problems';
export type { MessageAttributes } from './routes/attributes';
export { awsHeaders } from './routes/aws-headers';
export { defineRoutes, parseRoutes } from './routes/define';
export { type RouteProblem, RouteTableError } from './routes/problems';
export type {
  HeaderDeclaration,
  HeaderDeclarations,
  HeaderReading,
  HeaderValues,
  Match,
  Route,
  RouteDefinition,
  RouteTable,
  When,
} from './routes/types';
