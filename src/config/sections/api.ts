export const roles = ['read', 'report', 'sync', 'admin'] as const;

export type Role = (typeof roles)[number];
