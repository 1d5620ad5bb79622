// The store's front door. Nothing outside this folder imports any other of its files.

export { copyAside, moveAside } from './aside.js';
export { Builds, type Staged } from './builds.js';
export { readManifest } from './catalog.js';
export { cleanUp, reclaim } from './clean-up.js';
export { poolOf, sharedPool } from './content.js';
export { copyTree } from './copy.js';
export { threads } from './disk/threads.js';
export { editFinder, type Edit } from './edits.js';
export { findFormerHomes, nameHome } from './former-homes.js';
export { addFreezeDecisions, freezeDecisionsOf, freezesFile, freezesOf } from './freezes.js';
export type { Generation } from './generation.js';
export { retainedGenerations } from './generations.js';
export { readHistory, type HistoryEntry } from './history.js';
export { checkFormat, formatVersion, generationPath, storePath } from './layout.js';
export { flushLinks, linkPath, recordSwitch, removeEnvironments, switchTo } from './links.js';
export { liveOf, readLive, readOccupant, readOccupants, readRecord, type Occupant } from './live.js';
export { changeMasterState, readMasterState, requireRestart } from './master-state.js';
export type { MasterDraft, MasterState, PendingRestart } from './master-state.js';
export { pinsOf, readPins, setPin, type Pin } from './pins.js';
export { unsearchedGenerations } from './replaced.js';
export { findLost, linkOf, liveIn, occupantOf, readSnapshot, type Snapshot } from './snapshot.js';
export { closeStore, lockFile, openStore, type Store } from './store.js';
export { homeOf, type Home } from './twin-file.js';
