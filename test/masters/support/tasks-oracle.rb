# Prints what Puppet and puppet-strings make of the environment "production".
# Arguments: the environmentpath, and a JSON file of {types: [[type, values]], plans: [path]}.
require 'json'
require 'puppet'
require 'puppet/info_service'

environments, questions_file = ARGV
questions = JSON.parse(File.read(questions_file, encoding: 'utf-8'))
scratch = File.dirname(questions_file)
folders = %w[confdir codedir vardir logdir rundir].flat_map { |name| ["--#{name}", scratch] }
Puppet.initialize_settings([*folders, '--environmentpath', environments, '--basemodulepath', '', '--vendormoduledir', ''])
Puppet.push_context(Puppet.base_context(Puppet.settings))
environment = Puppet.lookup(:environments).get!('production')

tasks = environment.modules.flat_map(&:tasks).to_h do |task|
  [task.name, Puppet::InfoService.task_data('production', task.module.name, task.name)]
end
listed = Puppet::InfoService.tasks_per_environment('production').map { |task| task[:name] }

loaders = Puppet::Pops::Loaders.new(environment)
types = Puppet.override(loaders: loaders, current_environment: environment) do
  questions['types'].map do |source, values|
    type = Puppet::Pops::Types::TypeParser.singleton.parse(source, loaders.private_environment_loader)
    values.select { |value| type.instance?(value) }
  end
end

require 'puppet-strings'
require 'puppet-strings/yard'
Puppet[:tasks] = true
PuppetStrings::Yard.setup!
YARD::Logger.instance.io = $stderr
YARD.parse(questions['plans'])
plans = YARD::Registry.all(:puppet_plan).to_h do |plan|
  defaults = plan.parameters.to_h
  parameters = plan.tags(:param).select { |tag| defaults.key?(tag.name) }.to_h do |tag|
    description = tag.text unless tag.text.to_s.empty?
    [tag.name, { type: tag.types.first, default_value: defaults[tag.name], description: description }.compact]
  end
  docstring = plan.docstring.to_s unless plan.docstring.empty?
  [plan.name, { summary: plan.tag(:summary)&.text, docstring: docstring, parameters: parameters }]
end

puts JSON.generate(tasks: tasks, listed: listed, types: types, plans: plans)
