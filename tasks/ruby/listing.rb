module Orch
  # Resources as the host has them now, as `puppet resource` shows them.
  module Listing
    REDACTED = '[redacted]'.freeze

    module_function

    # Each of `wanted` is a type's name and a title, or nil for all of its resources.
    def of(wanted)
      resources = wanted.flat_map do |name, title|
        type = Puppet::Type.type(name) or raise Puppet::Error, "neither this Puppet nor a module has the type '#{name}'"
        store = Puppet::Resource.indirection
        (title ? [store.find("#{name}/#{title}")] : store.search("#{name}/")).map { |each| describe(type, each) }
      end
      { resources: resources }
    end

    def describe(type, resource)
      parameters = resource.to_hash.to_h do |name, value|
        secret = name == :password || resource.sensitive_parameters.include?(name) || sensitive?(type, name)
        [name, secret ? REDACTED : value]
      end
      parameters.delete(:name) if parameters[:name] == resource.title
      Plain.of(type: resource.type, title: resource.title, tags: resource.tags.to_a, exported: false, parameters: parameters)
    end

    # A type says so by giving the attribute this method.
    def sensitive?(type, name)
      type.attrclass(name)&.method_defined?(:is_sensitive)
    end
  end
end
