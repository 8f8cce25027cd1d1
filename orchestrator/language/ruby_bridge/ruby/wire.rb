module Orch
  # Values as JSON. wire.py is the other end.
  module Wire
    TAG = '__orch__'.freeze
    Types = Puppet::Pops::Types
    Sensitive = Types::PSensitiveType::Sensitive
    Binary = Types::PBinaryType::Binary
    HELD = {
      'held' => Held, 'time' => HeldTime, 'context' => LookupContext,
      'type' => Types::PAnyType, 'reference' => Types::PResourceType
    }.freeze

    @shared = {}

    class << self
      attr_reader :shared

      def decode(data)
        case data
        when Array then data.map! { |item| decode(item) }
        when Hash then data.key?(TAG) ? untag(*decode(data[TAG])) : data.transform_values! { |item| decode(item) }
        else data
        end
      end

      def encode(value)
        case value
        when nil, true, false, Integer, Float then value
        when String then encode_string(value)
        when :undef then nil
        when :default then { TAG => ['default'] }
        when Symbol then value.to_s
        when Array, Set, Enumerator then value.map { |item| encode(item) }
        when Hash then encode_hash(value)
        when Numeric then value.to_f
        else { TAG => tag(value) }
        end
      end

      private

      def untag(kind, *parts)
        case kind
        when 'share' then @shared[parts[0]] = parts[1]
        when 'shared' then @shared.fetch(parts[0])
        when 'watched' then Watched.watch(parts[1], parts[2]) { |key| Channel.ask('note_read', parts[0], key) }
        when 'hash' then parts[0].to_h
        when 'sensitive' then Sensitive.new(parts[0])
        when 'regexp' then Regexp.new(parts[0])
        when 'binary' then Binary.from_base64(parts[0])
        when 'deferred' then Deferred.new(*parts)
        when 'default' then :default
        when 'object' then Bolt.const_get(parts.last, false).wrap(*parts)
        else HELD.fetch(kind).new(*parts)
        end
      end

      def tag(value)
        case value
        when Sensitive then ['sensitive', encode(value.unwrap)]
        when Regexp then ['regexp', value.options & 7 == 0 ? value.source : value.to_s]
        when Binary then ['binary', value.to_s]
        when Deferred then ['deferred', value.name, encode(value.arguments)]
        when Held then ['held', value.number]
        when Resource then value.held ? tag(value.held) : ['reference', value.type, value.title]
        else raise Puppet::Error, "a Ruby #{value.class} is not a value of the Puppet language"
        end
      end

      def encode_string(string)
        text = string.encoding == Encoding::BINARY ? string.dup.force_encoding('UTF-8') : string.encode('UTF-8')
        text.valid_encoding? ? text : { TAG => ['binary', [string].pack('m0')] }
      end

      def encode_hash(hash)
        pairs = Watched.plain(hash).map { |key, item| [encode(key), encode(item)] }
        pairs.all? { |key, _| key.is_a?(String) && key != TAG } ? pairs.to_h : { TAG => ['hash', pairs] }
      end
    end
  end
end
