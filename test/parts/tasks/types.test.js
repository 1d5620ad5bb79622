import test from 'ava';
import { compileType } from '../../../dist/parts/tasks/language/types.js';
import { aliases, typeCases } from './support/type-cases.js';

const compile = (type, more = {}) => compileType(type, (name) => ({ ...aliases, ...more })[name]);

for (const [type, taken, refused] of typeCases) {
  test(`${type} takes its instances and nothing else`, (t) => {
    t.deepEqual([...taken, ...refused].filter(compile(type)), taken);
  });
}

test('Sensitive takes the plain value, and Float a whole number, since JSON can say neither', (t) => {
  t.deepEqual(['a', '', 1].filter(compile('Sensitive[String[1]]')), ['a']);
  t.true(compile('Float')(2));
});

test('aliases that only name each other match nothing', (t) => {
  const loop = { 'A::A': 'type A::A = Variant[A::B, Integer]', 'A::B': 'type A::B = A::A' };
  t.deepEqual([1, 'a'].filter(compile('A::B', loop)), [1]);
});

test('a type that cannot be understood is refused with the reason', (t) => {
  for (const [type, message] of [
    ['', /expected a type or a value but found the end/],
    ['string', /expected a type, such as String/],
    ['Array[String', /expected "," or "\]" but found the end/],
    ['String String', /expected nothing more/],
    ['Enum["a]', /no closing quote/],
    ['Integer[a]', /a range takes/],
    ['Struct[String]', /Struct takes a hash/],
    ['Optional[Stdlib::Port]', /Stdlib::Port is neither/],
    ['Constructor', /Constructor is neither/],
    ['Pattern[/(?>a)/]', /not supported/],
    ['Pattern[/a++/]', /not supported/],
    ['Pattern[/[a-z&&[^b]]/]', /not supported/],
  ]) {
    t.throws(() => compile(type), { message }, type);
  }
});
