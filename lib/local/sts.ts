import { ACCOUNT } from './account';
import { queryProtocol } from './http/protocols';
import type { Actions, Service } from './service';

export function sts(): Service {
  const actions: Actions = {
    GetCallerIdentity: (_input, { caller: { name } }) => ({
      Account: ACCOUNT,
      UserId: name,
      Arn: name === 'root' ? `arn:aws:iam::${ACCOUNT}:root` : `arn:aws:sts::${ACCOUNT}:assumed-role/${name}/local`,
    }),
  };
  return { api: { name: 'sts', protocol: queryProtocol(), actions } };
}
