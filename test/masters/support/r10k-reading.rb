# Prints how r10k reads each Puppetfile that is named, in the shape of "gitroots puppetfile --json"; null if it refuses.
require 'json'
require 'r10k/module_loader/puppetfile'

R10K::Logging.level = 'fatal'

def describe(mod)
  given = ->(name) { mod.instance_variable_get(name) }
  args = given[:@args]
  kind = mod.class.name.split('::').last.downcase
  { name: mod.name, kind: kind, owner: mod.owner, version: (args[:version] if kind == 'forge'),
    remote: given[:@remote], ref: given[:@desired_ref], default_branch: given[:@default_branch],
    default_branch_override: given[:@default_override_ref],
    place: mod.path.to_s.delete_prefix('/environment/') }.compact
end

readings = ARGV.map do |file|
  overrides = { modules: { default_ref: 'main' } }
  R10K::ModuleLoader::Puppetfile.new(basedir: '/environment', puppetfile: file, overrides: overrides)
                                .load![:modules].map { describe(_1) }
rescue StandardError, ScriptError
  nil
end
puts JSON.generate(readings)
