import { z } from 'zod';
import { isWithin } from '../../plan/paths.js';
import { identifier, innerPath, oneOrMany, path, pattern, text, timeLimit } from '../fields.js';

// Not the `command` field: a program such as ./apply.sh is the stack's own, and not beside the config file.
const listHelp = 'must be a list of arguments, such as [tofu, apply, -auto-approve]: no shell is run';
const argumentList = z.array(z.string(), { error: listHelp }).refine(([program]) => !!program, 'must name a program');

/** One command or several; always a list of commands once parsed. */
const commands = z
  .array(z.union([z.string(), argumentList]), { error: listHelp })
  .refine(([program]) => !!program, 'must name a program')
  .refine(
    (items) => items.every((item) => typeof item === typeof items[0]),
    'must be one list of arguments, or a list of such lists',
  )
  .transform((items) => (typeof items[0] === 'string' ? [items.flat()] : items.map((item) => [item].flat())));

const imagePath = path.refine((value) => value !== '/', 'must not be /: that is this machine, not an image');

const image = z.strictObject({
  root: imagePath.describe('The directory tree of the image.'),
  hostname: z
    .string()
    .regex(/^(?=.{1,64}$)\w[\w-]*(\.\w[\w-]*)*$/, 'must be a host name of at most 64 characters')
    .describe('The name under which the code is applied.'),
  clone_from: imagePath.optional().describe('A base image that each build starts from.'),
});

const stack = z
  .strictObject({
    target: text.optional().describe('Whose environments it is applied from. Needed if there are several targets.'),
    environment: oneOrMany(pattern)
      .refine((patterns) => patterns.length > 0, 'must name an environment')
      .optional()
      .describe("Names or globs. By default, the default branch's environment."),
    path: innerPath.default('').describe('Its folder in the environment.'),
    run: commands.optional().describe('The command that applies it, or several.'),
    image: image.optional().describe('In place of run: the image to apply the environment in.'),
    outputs: argumentList.optional().describe('A command that prints its outputs as JSON.'),
    depends_on: oneOrMany(text).default([]).describe('The stacks that come first, and whose outputs it is given.'),
    groups: oneOrMany(identifier).default([]).describe('Names for "apply --group".'),
    on_push: z.boolean().default(false).describe('Apply it when its files or its inputs change.'),
    timeout: timeLimit.default(7200).describe('The time limit of each of its commands.'),
  })
  .refine(({ run, image }) => (run === undefined) !== (image === undefined), 'must have either run or image');

export const stacksKeys = {
  stacks: z.record(identifier, stack).default({}).describe('What is applied from live environments, by name.'),
};

export type StackConfig = z.output<typeof stack>;
export type ImageConfig = z.output<typeof image>;
type Stacks = Readonly<Record<string, StackConfig>>;
type Complain = (path: string[], message: string) => void;

interface Whole {
  readonly state_dir: string;
  readonly targets: Readonly<Record<string, Target>>;
  readonly stacks: Stacks;
}

interface Target {
  readonly type: string;
  readonly dir: string;
  readonly pillar?: readonly string[];
  readonly git_pillar?: object;
}

/** What can be checked only against the whole config. */
export function checkStacks(config: Whole, context: z.RefinementCtx): void {
  if (context.issues.length > 0) return; // Parts of it may not have been parsed.
  const complain: Complain = (path, message) =>
    context.addIssue({ code: 'custom', path: ['stacks', ...path], message });
  const targets = Object.keys(config.targets);
  for (const [name, stack] of Object.entries(config.stacks)) {
    if (stack.target === undefined ? targets.length > 1 : !targets.includes(stack.target)) {
      complain([name, 'target'], `must name one of the targets: ${targets.join(', ')}`);
    } else if (stack.image) {
      checkImage(config, name, stack, stack.image, complain);
    }
  }
  checkDependencies(config.stacks, complain);
}

export function targetOf(config: Pick<Whole, 'targets'>, stack: StackConfig): string {
  return stack.target ?? Object.keys(config.targets)[0] ?? '';
}

/** Whether an `environment` is a plain name, and no glob or regular expression. */
export function isName(environment: string): boolean {
  return !/^[/!]|[*?[{(|]/.test(environment);
}

/** Those that it names, and the stack that builds its base image. */
export function dependencyNames(stacks: Stacks, stack: StackConfig): string[] {
  const base = stack.image?.clone_from;
  const builders = Object.keys(stacks).filter((name) => base !== undefined && stacks[name]?.image?.root === base);
  return [...new Set([...stack.depends_on, ...builders])];
}

function checkDependencies(stacks: Stacks, complain: Complain): void {
  const checked = new Set<string>();
  const visit = (name: string, way: readonly string[]): void => {
    const stack = Object.hasOwn(stacks, name) ? stacks[name] : undefined;
    const key = [way.at(-1) ?? name, 'depends_on'];
    if (stack === undefined) {
      const known = Object.keys(stacks).join(', ');
      complain(key, `names an unknown stack: ${[...way, name].join(' → ')}. The stacks are: ${known}`);
    } else if (way.includes(name)) {
      complain(key, `makes a cycle: ${[...way.slice(way.indexOf(name)), name].join(' → ')}`);
    } else if (!checked.has(name)) {
      checked.add(name);
      for (const dependency of dependencyNames(stacks, stack)) visit(dependency, [...way, name]);
    }
  };
  for (const name of Object.keys(stacks)) visit(name, []);
}

function checkImage(config: Whole, name: string, stack: StackConfig, image: ImageConfig, complain: Complain): void {
  const target = config.targets[targetOf(config, stack)];
  if (target?.git_pillar && (target.pillar?.length ?? 0) > 1) {
    complain([name, 'image'], "would miss pillar: it reads one top file, and its target's git_pillar has several");
  }
  if (target?.type === 'plain') {
    complain([name, 'image'], 'needs a salt or puppet target, whose type says which agent to run');
  }
  if (stack.environment && !(stack.environment.length === 1 && stack.environment.every(isName))) {
    complain([name, 'environment'], 'must be one name: several environments would overwrite one image');
  }
  // A build replaces the whole of its root.
  const others = Object.entries(config.stacks).filter(([other]) => other !== name);
  const folders: (readonly [string, string | undefined])[] = [
    ['clone_from', image.clone_from],
    ...others.map(([other, { image }]) => [`the image of ${other}`, image?.root] as const),
    ...Object.entries(config.targets).map(([target, { dir }]) => [`the dir of ${target}`, dir] as const),
  ];
  for (const [what, folder] of folders) {
    if (folder !== undefined && (isWithin(folder, image.root) || isWithin(image.root, folder))) {
      complain([name, 'image', 'root'], `must not overlap ${what} (${folder})`);
    }
  }
  if (isWithin(config.state_dir, image.root)) complain([name, 'image', 'root'], 'must not hold state_dir');
}
