import { z } from 'zod';
import { oneOrMany, path, text } from '../fields.js';

export const webhookKeys = {
  webhook: z
    .strictObject({
      secret: oneOrMany(text).optional().describe('The secret, or several while one is being replaced.'),
      secret_file: oneOrMany(path).optional().describe('A file that holds one secret, or several such files.'),
    })
    .optional()
    .describe('What forges and the git hook prove themselves with: a token, a signing key or a Basic password.'),
};
