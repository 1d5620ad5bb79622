import { isUtf8 } from 'node:buffer';

// To git and to Linux a file name is bytes. In a name that is not UTF-8, each byte above 127 is kept as a lone
// surrogate, which no valid name holds.

const escapedByte = /([\udc80-\udcff])/u;

export function decodeName(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return Array.from(bytes, (byte) => String.fromCharCode(byte < 128 ? byte : 0xdc00 + byte)).join('');
}

/** A path in the form that `node:fs` needs. */
export function encodeName(name: string): string | Buffer {
  if (!escapedByte.test(name)) return name;
  const parts = name.split(escapedByte);
  return Buffer.concat(parts.map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - 0xdc00) : Buffer.from(part))));
}
