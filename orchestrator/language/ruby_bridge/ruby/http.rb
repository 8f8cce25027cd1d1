# `Puppet.runtime[:http]`, for functions that ask a service such as Vault. It trusts the system's
# certificate authorities and has no certificate of its own.

module Orch
  class HttpClient
    Response = Struct.new(:url, :code, :reason, :body, :headers) do
      def success?
        code.between?(200, 299)
      end

      def [](name)
        headers[name.to_s.downcase]
      end
    end

    def get(url, **settings)
      request(:Get, url, nil, **settings)
    end

    def post(url, body, **settings)
      request(:Post, url, body, **settings)
    end

    def put(url, body, **settings)
      request(:Put, url, body, **settings)
    end

    private

    def request(verb, url, body, headers: {}, params: {}, options: {})
      require 'net/http'
      unknown = options.keys - %i[include_system_store basic_auth metric_id]
      raise Puppet::Error, "orch's HTTP client has no option '#{unknown.first}'" if unknown.any?

      url = URI(url.to_s)
      url.query = URI.encode_www_form(params) unless params.empty?
      message = Net::HTTP.const_get(verb).new(url, headers)
      message.basic_auth(*options[:basic_auth].values_at(:user, :password)) if options[:basic_auth]
      reply = Net::HTTP.start(url.hostname, url.port, use_ssl: url.scheme == 'https') { |http| http.request(message, body) }
      Response.new(url, reply.code.to_i, reply.message, reply.body, reply.each_header.to_h)
    end
  end
end

module Puppet
  def self.runtime
    Hash.new { |_, name| raise Puppet::Error, "orch does not provide Puppet.runtime[:#{name}]" }.update(http: Orch::HttpClient.new)
  end
end
