# Loaded with the facts while an image is built. Services are enabled and disabled, but never started, stopped or
# restarted. policy-rc.d is not enough: some providers run init scripts, or a resource's own commands.
service = Puppet::Type.type(:service)

service.attrclass(:ensure).prepend(Module.new do
  def retrieve
    should
  end
end)

service.prepend(Module.new do
  def refresh; end
end)
