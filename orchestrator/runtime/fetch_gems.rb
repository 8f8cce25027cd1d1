# Downloads gems into the current folder, from where the user's `gem` command would.
# Arguments: NAME:VERSION. For each it prints the file's name and the hash in its server's index.
require "rubygems"
require "rubygems/remote_fetcher"

$stdout.sync = true
chosen = ENV.fetch("ORCH_GEM_SOURCE", "")
sources = chosen.empty? ? (Gem.configuration.sources || Gem.default_sources) : [chosen]
fetcher = Gem::RemoteFetcher.fetcher

ARGV.each do |argument|
  name, version = argument.split(":")
  file = "#{name}-#{version}.gem"
  causes = []
  found = sources.any? do |source|
    base = source.to_s.chomp("/")
    line = fetcher.fetch_path("#{base}/info/#{name}").lines.find { |each| each.start_with?("#{version} ") }
    hash = line && line[/[|,]checksum:(\h{64})/, 1]
    raise "#{base} lists no hash for #{file}" unless hash

    File.binwrite(file, fetcher.fetch_path("#{base}/gems/#{file}"))
    puts "#{file} #{hash}"
    true
  rescue StandardError => e
    causes << e.message
    false
  end
  abort causes.join("; ") unless found
end
