# frozen_string_literal: true

# Compiles nodes in a tree that puppetserver cannot see. It runs the branch's code.
# It reads one request as JSON, and prints one line of JSON for each node.

require 'json'
require 'puppet'
require 'tmpdir'

# What the branch's code prints must not pass for an answer.
answers = $stdout.dup
$stdout.reopen($stderr)
request = JSON.parse($stdin.read)

scratch = Dir.mktmpdir
Dir.mkdir("#{scratch}/environments")
File.symlink(request['tree'], "#{scratch}/environments/#{request['environment']}")
own = %w[confdir codedir vardir logdir rundir environmentpath].to_h { |name| [name, "#{scratch}/#{name}"] }
settings = own.merge(request['settings'], 'environmentpath' => "#{scratch}/environments", 'environment' => request['environment'])
Puppet.settings.preferred_run_mode = :server
Puppet.initialize_settings(settings.map { |name, value| "--#{name}=#{value}" })
Puppet[:strict_variables] = request['strict_variables'] unless request['strict_variables'].nil?

# The branch gets no key. eyaml's files are YAML, so their values are read as ciphertext.
module WithoutEyaml
  def validate_config(config, owner)
    [config['defaults'], *config['hierarchy']].grep(Hash).each do |level|
      level['data_hash'] = 'yaml_data' if level['lookup_key'] == 'eyaml_lookup_key' && level.delete('lookup_key')
    end
    super
  end
end
Puppet::Pops::Lookup::HieraConfigV5.prepend(WithoutEyaml)

def compile(node_data, environment)
  name, values, trusted = node_data.values_at('name', 'facts', 'trusted')
  facts = Puppet::Node::Facts.new(name, values)
  Puppet.override(trusted_information: Puppet::Context::TrustedInformation.new('remote', name, trusted['extensions'])) do
    node = Puppet::Node.indirection.find(name, environment: environment, facts: facts)
    node.environment = environment
    node.trusted_data = trusted
    node.add_server_facts('serverversion' => Puppet.version, 'servername' => 'puppet', 'serverip' => '127.0.0.1')
    Puppet::Parser::Compiler.compile(node)
  end
end

request['nodes'].each do |node|
  begin
    environment = Puppet.lookup(:environments).get!(request['environment'])
    # Such a script describes the commit, and needs the live environment's path.
    environment.define_singleton_method(:config_version) { nil }
    compile(node, environment)
    answer = { status: 'ok' }
  rescue StandardError, ScriptError => e
    answer = { status: 'failed', reason: e.message.scrub.gsub(%r{#{Regexp.escape(scratch)}/environments/[^/]+/}, '') }
  end
  answers.puts(JSON.generate(answer))
  answers.flush
end
