module Orch
  # Whether a resource has a provider that can work now, and if not, what is missing.
  module Suitability
    class Missing < Puppet::Error; end

    FEATURES = { 'augeas' => 'libaugeas (the package libaugeas0 or augeas-libs)' }.freeze

    class << self
      def require_provider(resource)
        return if resource.suitable?

        raise Missing, lacks(resource.provider ? [resource.provider.class] : resource.class.provider_hash.values, resource.class)
      end

      # For a type whose instances are to be listed. With no provider, Puppet would find none.
      def require_any(type)
        return if type.provider_hash.empty? || type.suitableprovider.any?

        raise Missing, lacks(type.provider_hash.values, type)
      end

      private

      def lacks(providers, type)
        summaries = providers.to_h { |provider| [provider.name, provider.suitable?(false)] }
        # Those for other systems are worth naming only if there are no others.
        near = summaries.reject { |_, summary| summary[:variable]&.any? }
        said = (near.empty? ? summaries : near).map { |name, summary| "the provider '#{name}' #{needs(summary)}" }
        said.empty? ? "no provider of #{type.name} was found" : said.join('; ')
      end

      def needs(summary)
        needs = Array(summary[:exists]).map { |path| path.to_s.empty? ? 'a command' : "the command '#{path}'" }
        needs += Array(summary[:feature]).map { |name| FEATURES.fetch(name.to_s, "the Ruby feature '#{name}'") }
        needs += (summary[:variable] || {}).map { |fact, values| "#{fact} to be #{Array(values).join(' or ')}" }
        needs.empty? ? 'finds that it cannot work here' : "needs #{needs.uniq.join(' and ')}"
      end
    end
  end
end
