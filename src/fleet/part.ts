import type { StartPart } from '../part.js';

export const startPart: StartPart = () => ({});
