export { defineRoutes, parseRoutes } from './routes/define';
export { type RouteProblem, RouteTableError } from './routes/problems';
export type {
  HeaderDeclaration,
  HeaderDeclarations,
  Match,
  Route,
  RouteDefinition,
  RouteTable,
  When,
} from './routes/types';
export type { MessageAttributes } from './sns/attributes';
export { type FilterPolicy, matchesFilterPolicy } from './sns/match';
export { filterPolicyProblems } from './sns/problems';
