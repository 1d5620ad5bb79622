import { z } from 'zod';

/** The keys that a schema allows at `path`. `data` picks among the alternatives that a `type` key tells apart. */
export function knownKeys(schema: z.core.$ZodType, data: unknown, path: readonly PropertyKey[]): string[] {
  if (schema instanceof z.ZodPipe) return knownKeys(schema.in, data, path);
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => knownKeys(option, data, path));
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return knownKeys(schema.unwrap(), data, path);
  }
  const [step, ...rest] = path;
  const child = (key: PropertyKey): unknown => (data instanceof Object ? Reflect.get(data, key) : undefined);
  if (schema instanceof z.ZodObject) {
    const shape = schema.shape as Record<PropertyKey, z.core.$ZodType | undefined>;
    if (shape.type instanceof z.ZodLiteral && !shape.type.safeParse(child('type')).success) return [];
    if (step === undefined) return Object.keys(shape);
    const inner = shape[step];
    return inner ? knownKeys(inner, child(step), rest) : [];
  }
  if (step === undefined) return [];
  if (schema instanceof z.ZodArray) return knownKeys(schema.element, child(step), rest);
  return schema instanceof z.ZodRecord ? knownKeys(schema.valueType, child(step), rest) : [];
}
