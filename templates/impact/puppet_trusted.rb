# frozen_string_literal: true

# Reads a JSON list of certificates, and prints the extensions of each as Puppet puts them in $trusted.
# ARGV[0] is the site's file of names for its own extensions.

require 'json'
require 'puppet'

Puppet::SSL::Oids.register_puppet_oids
Puppet::SSL::Oids.load_custom_oid_file(ARGV[0])

extensions = JSON.parse($stdin.read).map do |pem|
  Puppet::SSL::Certificate.from_s(pem).custom_extensions.to_h { |one| one.values_at('oid', 'value') }
rescue OpenSSL::X509::CertificateError
  {}
end
puts JSON.generate(extensions)
