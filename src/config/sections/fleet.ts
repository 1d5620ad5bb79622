export const fleetKeys = {};
