import type { Metrics } from '../metrics.js';
import type { Daemon } from '../state.js';
import type { Status } from '../../engine/status.js';
import type { Route } from '../../http/route.js';
import { auditRoute } from './audit.js';
import { environmentRoutes } from './environments.js';
import { modulesRoute } from './modules.js';
import { freezeRoutes } from './freezes.js';
import { pageRoute } from './page.js';
import { statusRoutes } from './status.js';
import { syncRoutes } from './sync.js';

export function allRoutes(daemon: Daemon, recentStatus: () => Status, metrics: Metrics): Route[] {
  return [
    ...daemon.parts.flatMap((part) => part.routes ?? []),
    ...syncRoutes(daemon),
    ...environmentRoutes(daemon),
    modulesRoute(daemon),
    ...freezeRoutes(daemon),
    auditRoute(daemon),
    ...statusRoutes(daemon, recentStatus, metrics),
    pageRoute(daemon, recentStatus),
  ];
}
