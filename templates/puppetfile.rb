# frozen_string_literal: true

# Runs a Puppetfile as r10k does, and prints its declarations as JSON. The request comes as JSON on stdin.
require 'json'

# What a Puppetfile runs in.
class Declarations
  # The part of r10k's loader that Puppetfiles ask for their branch.
  Librarian = Struct.new(:environment)
  Environment = Struct.new(:ref)

  def initialize(request, statements)
    @librarian = Librarian.new(Environment.new(request['branch']))
    %w[mod forge moduledir].each do |name|
      define_singleton_method(name) do |*args|
        line = Answer.line_in(request['path'], caller_locations)
        statements << { name: name, args: args.map { |value| Answer.encode(value) }, line: line }
      end
    end
  end

  def exclusion(_name); end

  def inspect
    'the Puppetfile'
  end
end

# Turns Ruby's values into JSON's.
module Answer
  def self.encode(value)
    case value
    when String, true, false, nil then value
    when Symbol then { symbol: value }
    when Hash then { pairs: value.map { |key, item| [key.is_a?(Symbol) ? ":#{key}" : key.inspect, encode(item)] } }
    else true
    end
  end

  def self.line_in(path, frames)
    frames&.find { |frame| frame.path == path }&.lineno || 1
  end

  # A method of its own, as the Puppetfile sees its caller's variables.
  def self.evaluate(declarations, *source)
    declarations.instance_eval(*source)
  end

  def self.to(request)
    statements = []
    evaluate(Declarations.new(request, statements), request['text'], request['path'])
    JSON.generate(statements: statements)
  rescue Exception => e # A Puppetfile that calls "exit" has not named all its modules.
    _, line, words = */\A#{Regexp.escape(request['path'])}:(\d+): (.*)/m.match(e.message.scrub)
    message = "#{(words || e.message.scrub)[0, 500].strip} (#{e.class})"
    JSON.generate(error: { message: message, line: line&.to_i || line_in(request['path'], e.backtrace_locations) })
  end
end

answer = $stdout.dup
[$stdout, $stderr].each { |stream| stream.reopen(File::NULL, 'w') }
request = JSON.parse($stdin.read)
ENV.update(request['variables'])
answer.write(Answer.to(request))
