import test from 'ava';
import { readAssignments } from '../../../dist/parts/tasks/run/arguments.js';
import { prepareJob } from '../../../dist/parts/tasks/run/job.js';
import { isAllowed, parseMachines } from '../../../dist/parts/tasks/run/machine.js';
import { catalogOf } from './support/local.js';
import { modules, shellTask } from './support/modules.js';

const catalog = catalogOf(undefined, {
  ...modules,
  'modules/demo/types/port.pp': 'type Demo::Port = Integer[1, 65535]',
  ...shellTask('typed', '', {
    supports_noop: true,
    parameters: {
      name: { type: 'String[1]' },
      port: { type: 'Demo::Port', default: 22 },
      password: { type: 'Optional[String[12]]', sensitive: true },
      any: {},
    },
  }),
  ...shellTask('open', ''),
  ...shellTask('closed', '', { parameters: {} }),
  ...shellTask('piped', '', { input_method: 'stdin' }),
  ...shellTask('proxy', '', { remote: true }),
  ...shellTask('agent', '', { implementations: [{ name: 'agent.sh', requirements: ['puppet-agent'] }] }),
  ...shellTask('unknown', '', { parameters: { a: { type: 'Stdlib::Port' } } }),
  ...shellTask('slow', '', { parameters: { a: { type: 'Pattern[/^(a+)+$/]' } } }),
});

const job = (task, args = [], more = {}) =>
  prepareJob(catalog, { task, typed: readAssignments(args), noop: false, features: [], ...more });

test('key=value is JSON where the type takes that, and otherwise the text as typed', (t) => {
  t.deepEqual(job('demo::typed', ['name=123', 'port=80', 'any={"a":[1]}']).parameters, {
    name: '123',
    port: 80,
    any: { a: [1] },
    _task: 'demo::typed',
  });
  t.like(job('demo::open', ['a=1.10', 'b=12345678901234567890', 'c=true', 'd=x=y', 'e=', 'f=1.5']).parameters, {
    a: '1.10',
    b: '12345678901234567890',
    c: true,
    d: 'x=y',
    e: '',
    f: 1.5,
  });
});

test('a default fills in for a parameter that is left out or null', (t) => {
  t.is(job('demo::typed', ['name=a']).parameters.port, 22);
  t.is(job('demo::typed', [], { values: { name: 'a', port: null } }).parameters.port, 22);
});

test('every wrong, missing and unknown parameter is named, and no value is', (t) => {
  const { code, message } = t.throws(() => job('demo::typed', ['port=0', 'password=hunter2', 'pasword=hunter2']));
  t.is(code, 'invalid_parameters');
  t.regex(
    message,
    /"name" is missing \(String\[1\]\).*"port" must be Demo::Port.*"password" must.*no parameter "pasword"/,
  );
  t.notRegex(message, /hunter2/);
  t.notRegex(t.throws(() => job('demo::open', ['password=two', 'words'])).message, /two|words/);
  t.throws(() => job('demo::open', ['a=1', 'a=2']), { message: /"a" is given twice/ });
});

test('a task without "parameters" takes any, and one with {} takes none', (t) => {
  t.is(job('demo::open', ['constructor=1']).parameters.constructor, 1);
  t.throws(() => job('demo::closed', ['constructor=1']), { message: /it takes none/ });
});

test("no parameter can pass for the runner's own, or for shell code", (t) => {
  for (const name of ['_noop', '_installdir', '__proto__', 'a;b', 'a\n', '']) {
    t.throws(() => job('demo::open', [], { values: { [name]: 1 } }), { message: /must be a letter followed by/ });
  }
});

test('a value that would not arrive as it was given is refused', (t) => {
  for (const a of ['x\0y', 'x'.repeat(140_000)]) {
    t.throws(() => job('demo::open', [], { values: { a } }), { message: /"a" holds a NUL or is over 128 KB/ });
    t.is(job('demo::piped', [], { values: { a } }).parameters.a, a);
  }
  t.throws(() => job('demo::open', ['a=[12345678901234567890]']), { message: /"a" holds a number too large/ });
});

test('noop is passed where it is supported, and refused elsewhere', (t) => {
  t.true(job('demo::typed', ['name=a'], { noop: true }).parameters._noop);
  t.throws(() => job('demo::open', [], { noop: true }), { code: 'noop_unsupported' });
});

test('the first implementation whose requirements are met is taken, with its own files', (t) => {
  const chosen = (features) => {
    const { executable, files } = job('kit::multi', ['name=a'], { features });
    return [executable, ...files.map(({ path }) => path).filter((path) => /^helper\/(lib|scripts)/.test(path))];
  };
  t.deepEqual(chosen([]), ['kit/tasks/hidden.sh', 'helper/scripts/prepare.sh']);
  t.deepEqual(chosen(['puppet-agent']), ['kit/tasks/multi.rb', 'helper/lib/puppet_x/help.rb']);
  t.throws(() => job('demo::agent'), { message: /agent.sh needs puppet-agent.*tasks.features/ });
  t.throws(() => job('demo::proxy'), { code: 'no_implementation' });
});

test('a type that cannot be checked stops the run, even one whose pattern never ends', (t) => {
  t.throws(() => job('demo::unknown', ['a=1']), { message: /cannot check "a".*Stdlib::Port is neither/ });
  t.throws(() => job('demo::slow', [`a=${'a'.repeat(60)}!`]), { message: /cannot check "a".*took over/ });
});

test('targets are split, trimmed and taken once each', (t) => {
  t.deepEqual(
    parseMachines(['a, ssh://me@b.example:2222,', 'a,[::1]:22']).map(({ user, host, port }) => [user, host, port]),
    [
      [undefined, 'a', undefined],
      ['me', 'b.example', '2222'],
      [undefined, '::1', '22'],
    ],
  );
});

test('a target that is no plain address is refused', (t) => {
  for (const name of ['', '-oProxyCommand=x', '-l@a', 'a@-b', 'a b', 'a;b', '$(a)', 'a%h', 'a\nb', 'a:0', 'a:70000']) {
    t.throws(() => parseMachines([name]), { code: 'invalid_target' }, name);
  }
  t.notRegex(t.throws(() => parseMachines(['me:hunter2@a'])).message, /hunter2/);
});

test('a pattern allows another user or port only if it names one', (t) => {
  const patterns = ['web*', '*.example.com', 'deploy@db?', 'jump:2222', '/^(?:app)\\d/'];
  const allowed = ['web1', 'ssh://web1', 'a.example.com', 'deploy@db1', 'jump:2222', 'app1'];
  const refused = ['web@elsewhere', 'root@a.example.com', 'web1:25', 'db1', 'jump', 'app1:25', 'app1@elsewhere'];
  const machines = parseMachines([...allowed, ...refused]).filter((machine) => isAllowed(machine, patterns));
  t.deepEqual(
    machines.map(({ name }) => name),
    allowed,
  );
});
