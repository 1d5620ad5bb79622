import type { StartPart } from '../part.js';

export const startWebhooks: StartPart = () => ({});
