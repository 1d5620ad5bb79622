/** Makes a memo whose entries last as long as the object that they are made for, such as a run. */
export function oncePer<T extends object>(): (owner: object, key: string, make: () => T) => T {
  const owners = new WeakMap<object, Map<string, T>>();
  return (owner, key, make) => {
    const values = owners.get(owner) ?? new Map<string, T>();
    const value = values.get(key) ?? make();
    owners.set(owner, values.set(key, value));
    return value;
  };
}
