# frozen_string_literal: true

# Parses files as Puppet would, and runs none of their code.
#
# src/sync/checks/parser.ts starts this in Puppet's own Ruby, and describes what the two say to each other.

# Loading Puppet asks for facts, and Facter may run programs or ask the network for them. So Facter is never loaded.
module Facter
  def self.method_missing(*); end

  def self.respond_to_missing?(*)
    false
  end
end
$LOADED_FEATURES << 'facter.rb'

require 'erb'
require 'json'
require 'puppet'
require 'puppet/pops'
require 'puppet/pops/lookup/hiera_config'

# Each method takes a file's text and its name, and raises an error if Puppet would.
module Parsers
  Pops = Puppet::Pops

  # Puppet checks that a class's name fits its place in a module.
  ENVIRONMENT = Puppet::Node::Environment.create(:checked, [])
  ENVIRONMENT.define_singleton_method(:modulepath) { ['/modules'] }
  ENVIRONMENT.define_singleton_method(:full_modulepath) { ['/modules'] }

  module_function

  def manifest(text, name)
    Puppet.override(current_environment: ENVIRONMENT) { Pops::Parser::EvaluatingParser.new.parse_string(text, name) }
  end

  def plan(text, name)
    Puppet[:tasks] = true
    manifest(text, name)
  ensure
    Puppet[:tasks] = false
  end

  def epp(text, name)
    Pops::Parser::EvaluatingParser::EvaluatingEppParser.new.parse_string(text, name)
  end

  def erb(text, name)
    # ERB puts a line with the encoding in front.
    ruby(ERB.new(text, trim_mode: '-').src, name, 0)
  end

  def ruby(text, name, first_line = 1)
    RubyVM::InstructionSequence.compile(text, name, name, first_line)
  end

  def yaml(text, name)
    Puppet::Util::Yaml.safe_load(text, [Symbol], name)
  end

  def json(text, _name)
    Puppet::Util::Json.load(text)
  end

  def hiera(text, name)
    config = yaml(text, name)
    return unless config.is_a?(Hash) && (config['version'] || config[:version]).to_s.to_i > 4

    # Only a module may have a default_hierarchy.
    owner = Pops::Lookup::ModuleDataProvider.allocate if name.start_with?('/modules/')
    Pops::Lookup::HieraConfigV5.allocate.tap do |hiera|
      hiera.define_singleton_method(:find_line_matching) { |*| nil }
      hiera.send(:initialize, nil, name, config, owner)
    end
  end
end

# The verdict is shared by all files with this content, so it does not name the file.
def describe(error, name)
  place = /#{Regexp.escape(name)}/
  text = error.respond_to?(:basic_message) && error.basic_message ? error.basic_message : error.message
  text = text.dup.force_encoding('UTF-8').scrub
  line = error.line if error.respond_to?(:line)
  line ||= text[/#{place}:(\d+):/, 1] || text[/ at line (\d+)/, 1]
  text = text.lines.grep(/\A#{place}:\d+: /).first || text
  text = text.gsub(/\(#{place}\): |#{place}:\d+: | at '#{place}'| \(file: #{place}[^)]*\)| in file '#{place}'/, '')
  { line: line&.to_i, message: text.strip }
end

# Puppet logs each of several errors in a file, and then raises one that only counts them.
def first_of_several(logs)
  first = logs.find { |log| log.level == :err }
  first && { line: first.line, message: first.message.scrub }
end

logs = []
Puppet::Util::Log.newdestination(Puppet::Test::LogCollector.new(logs))
# Puppet 8 is strict by default, but a site may have turned that off.
Puppet[:strict] = :warning
$VERBOSE = nil
$stdout.sync = true

puts JSON.generate(version: "Puppet #{Puppet.version}", library: Puppet.method(:version).source_location.first)
$stdin.set_encoding('UTF-8').each_line do |line|
  request = JSON.parse(line)
  name = request['place'] ? "/modules/#{request['place']}" : '/checked'
  verdict = {}
  begin
    Parsers.public_send(request['kind'], request['content'].unpack1('m').force_encoding('UTF-8'), name)
  rescue StandardError, SyntaxError, SystemStackError => e
    verdict = first_of_several(logs) || describe(e, name)
  end
  logs.clear
  puts JSON.generate(verdict)
end
