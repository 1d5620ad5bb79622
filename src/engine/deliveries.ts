import { join } from 'node:path';
import { z } from 'zod';
import type { Config } from '../config/schema.js';
import { readJson, writeAtomically } from '../system/files.js';
import { redact } from '../system/secrets.js';

const deliveryShape = z
  .object({
    time: z.iso.datetime(),
    client: z.string().optional().describe('The address that it came from.'),
    message: z.string().describe('What came of it.'),
  })
  .meta({ id: 'Delivery' });

export const deliveriesShape = z.object({
  last_delivery: deliveryShape.nullable(),
  last_refusal: deliveryShape.nullable(),
});

/** The last webhook that the daemon took, and the last that it turned away. */
export type Deliveries = Readonly<z.output<typeof deliveriesShape>>;

/** A flood of webhooks costs one write in this time. */
const saveMs = 200;

export function readDeliveries(config: Config): Deliveries {
  return { last_delivery: null, last_refusal: null, ...readJson<Deliveries>(fileOf(config)) };
}

/** Keeps them in `state_dir`, where `gitroots status` finds them too. */
export class DeliveryLog {
  private unsaved: Partial<Deliveries> | undefined;

  constructor(
    private readonly config: () => Config,
    private readonly trouble: (error: unknown) => void,
  ) {}

  note(kind: keyof Deliveries, message: string, client?: string): void {
    if (this.unsaved === undefined) setTimeout(() => this.save(), saveMs).unref();
    const delivery = { time: new Date().toISOString(), client, message: redact(message).slice(0, 500) };
    this.unsaved = { ...this.unsaved, [kind]: delivery };
  }

  save(): void {
    const { unsaved } = this;
    this.unsaved = undefined;
    try {
      const config = this.config();
      if (unsaved) writeAtomically(fileOf(config), JSON.stringify({ ...readDeliveries(config), ...unsaved }));
    } catch (error) {
      this.trouble(error);
    }
  }
}

function fileOf({ state_dir }: Config): string {
  return join(state_dir, 'webhooks.json');
}
