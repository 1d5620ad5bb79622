// The store's front door. Nothing outside this folder imports any other of its files.

export { readManifest } from './catalog.js';
export { copyTree } from './copy.js';
export type { Generation } from './generation.js';
export type { HistoryEntry } from './history.js';
export { checkFormat, generationPath, storePath } from './layout.js';
export { liveOf, readLive, readOccupants, readRecord } from './live.js';
export { readPins, type Pin } from './pins.js';
