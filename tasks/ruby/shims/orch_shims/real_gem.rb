# frozen_string_literal: true

module OrchShims
  # Ruby looks on the load path before it looks for gems, so a shim would hide the real thing.
  def self.require_real_gem(feature)
    spec = defined?(Gem::Specification) && Gem::Specification.find_by_path(feature)
    return false unless spec

    spec.activate
    files = spec.full_require_paths.product(%w[rb so]).map { |folder, ending| "#{folder}/#{feature}.#{ending}" }
    require files.find { |file| File.file?(file) }
    true
  end
end
