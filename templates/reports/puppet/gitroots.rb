require 'json'
require 'net/http'
require 'puppet'
require 'yaml'

Puppet::Reports.register_report(:gitroots) do
  desc 'Tells gitroots how each run went. Its settings are in gitroots.yaml, beside puppet.conf.'

  def process
    trusted = Puppet.lookup(:trusted_information)
    return if noop || trusted.authenticated != 'remote'

    settings = YAML.safe_load(File.read(File.join(Puppet[:confdir], 'gitroots.yaml')))
    # The agent fills in the report's `host`, and only auth.conf ties that to its certificate.
    body = JSON.generate(gitroots_summary.merge(node: trusted.certname, target: settings['target']))
    # The agent waits for this method.
    Thread.new { gitroots_send(settings, body) }
  end

  def gitroots_summary
    failed = resource_statuses.values.compact.count { |resource| resource.failed || resource.failed_to_restart }
    error = logs.find { |line| line.level == :err }
    {
      environment: environment.to_s,
      outcome: gitroots_outcome,
      failures: failed,
      detail: error && "#{error.source}: #{error.message}".delete_prefix('Puppet: ').scrub[0, 2000],
      version: "#{code_id} #{configuration_version}".scrub[0, 2000],
      seconds: gitroots_seconds
    }
  end

  def gitroots_outcome
    return 'cached' if cached_catalog_status == 'on_failure'
    return 'ok' unless status == 'failed'

    catalog_uuid || configuration_version ? 'failed' : 'not_compiled'
  end

  # How long ago the catalog was compiled. The agent's clock may be wrong, so only its durations are used.
  def gitroots_seconds
    # Nothing says how old such a catalog is.
    return Time.now.to_i if cached_catalog_status == 'explicitly_requested'

    times = metrics['time'] || Hash.new(0)
    [times['total'] - times['node_retrieval'] - times['plugin_sync'] - times['fact_generation'], 0].max
  end

  def gitroots_send(settings, body)
    url = URI("#{settings.fetch('url').chomp('/')}/reports/puppet")
    token = File.read(settings.fetch('token_file')).strip
    options = { use_ssl: url.scheme == 'https', ca_file: settings['ca'], open_timeout: 5, read_timeout: 5 }
    headers = { 'Authorization' => "Bearer #{token}", 'Content-Type' => 'application/json' }
    # The nil keeps it from using a proxy.
    Net::HTTP.start(url.hostname, url.port, nil, options) { |http| http.post(url.path, body, headers).value }
  rescue StandardError => e
    Puppet.warning("gitroots at #{settings['url']} took no report: #{e.message}")
  end
end
