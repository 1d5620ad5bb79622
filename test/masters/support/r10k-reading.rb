# Prints how r10k reads each Puppetfile that is named, in the shape of "gitroots puppetfile --json"; null if it refuses.
require 'json'
require 'r10k/module_loader/puppetfile'

R10K::Logging.level = 'fatal'

def describe(mod)
  given = ->(name) { mod.instance_variable_get(name) }
  args = given[:@args]
  kind = mod.class.name.split('::').last.downcase
  # r10k fills in "master" and "latest" where the file says nothing.
  ref = given[:@desired_ref] if args.keys.intersect?(%i[ref branch tag commit version])
  { name: mod.name, kind: kind, owner: mod.owner, version: (args[:version] if kind == 'forge'),
    remote: given[:@remote], ref: ref, default_branch: given[:@default_ref],
    place: mod.path.to_s.delete_prefix('/environment/') }.compact
end

readings = ARGV.map do |file|
  R10K::ModuleLoader::Puppetfile.new(basedir: '/environment', puppetfile: file).load![:modules].map { describe(_1) }
rescue StandardError, ScriptError
  nil
end
puts JSON.generate(readings)
