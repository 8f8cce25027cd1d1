require 'ripper'

module Orch
  # Whether a template or a function gives the same result whenever it is given the same.
  # It does if it names only what is listed here; anything else may read the clock or a file.
  module Repeatable
    CONSTANTS = %w[
      Array Comparable Enumerable FalseClass Float Hash Integer NilClass Numeric Range Regexp String
      Symbol TrueClass ArgumentError StandardError RuntimeError TypeError
      Puppet Error ParseError Pops Types PSensitiveType Sensitive
      Base64 Digest IPAddr JSON MD5 SHA1 SHA256 SHA512 Set Shellwords YAML
    ].to_set.freeze

    METHODS = %w[
      scope lookupvar setvar call_function has_variable? exist? classes all_tags raise fail closure_scope block_given?
      debug info notice warning err format sprintf
      abs all? any? append between? bytes capitalize captures casecmp casecmp? ceil center chars
      chomp chomp! chop chr class clone collect collect! compact compact! concat count delete
      delete_if delete_prefix delete_suffix detect dig downcase downto drop dump dup each
      each_char each_cons each_index each_key each_line each_pair each_slice each_value
      each_with_index each_with_object empty? end_with? eql? escape even? fetch filter filter_map
      find find_all find_index first flat_map flatten flatten! floor freeze grep grep_v group_by
      gsub gsub! has_key? has_value? include? index inject insert inspect instance_of? invert is_a?
      join key key? keys kind_of? lambda last length lines ljust lstrip map map! match match? max
      max_by member? merge merge! min min_by name negative? new nil? none? odd? ord partition pop
      positive? prepend proc push reduce reject reject! respond_to? reverse reverse_each rindex
      rjust round rpartition rstrip scan select select! shift size slice sort sort! sort_by
      split squeeze start_with? store strip strip! sub sub! sum take times to_a to_f to_h to_i
      to_json to_s to_sym tr transform_keys transform_values uniq uniq! unshift unwrap upcase upto
      value? values values_at with_index zero? zip
      base64digest clear decode64 divmod encode64 except hexdigest ipv4? ipv6? last_match mask
      message pack parse pretty_generate product rassoc replace shellescape shelljoin
      strict_decode64 strict_encode64 tap then to_range to_set to_yaml transpose unpack unpack1
    ].to_set.freeze

    # What a function's file needs in order to define one.
    DEFINING = %w[
      Functions InternalFunction Parser create_function newfunction dispatch argument_mismatch
      param required_param optional_param repeated_param optional_repeated_param
      required_repeated_param block_param required_block_param optional_block_param scope_param
      return_type local_types type private
    ].to_set.freeze

    LIBRARIES = %w[base64 digest digest/md5 digest/sha1 digest/sha2 ipaddr json set shellwords yaml].freeze
    # The methods of File that only work on a name.
    ON_NAMES = %w[basename dirname extname join].freeze

    REFUSED = %i[
      @gvar @cvar @backtick xstring_literal def defs class sclass module alias var_alias undef
      super zsuper BEGIN END
    ].to_set.freeze

    ASSIGNING = %i[assign opassign massign].freeze

    def self.template?(code)
      tree = Ripper.sexp(code)
      !tree.nil? && Check.new(Set.new).code?(tree)
    end

    def self.function?(code)
      tree = Ripper.sexp(code)
      !tree.nil? && Check.new(DEFINING).definition?(tree)
    end

    class Check
      def initialize(names)
        @names = names
        @own_methods = Set.new
      end

      # A file is loaded once, so it may assign nothing but in a body: that would outlast its host.
      def definition?(tree)
        bodies = []
        outside?(tree, bodies) && code?(bodies)
      end

      def code?(node)
        return true unless node.is_a?(Array)
        return true if library?(node)
        return code?(node[4]) if on_name?(node)

        node?(node) && node.all? { |child| code?(child) }
      end

      private

      def outside?(node, bodies)
        return true if !node.is_a?(Array) || library?(node)

        if node[0] == :def
          @own_methods << node[1][1]
          bodies.concat(node[2..])
        elsif node[0] == :method_add_block && node[1].flatten.include?('newfunction')
          bodies << node
        else
          allowed = node[0] == :module || (!ASSIGNING.include?(node[0]) && node?(node))
          allowed && node.all? { |child| outside?(child, bodies) }
        end
      end

      def node?(node)
        case node[0]
        when :call, :command_call, :field then method?(node[3])
        when :fcall, :command then own?(node[1]) || method?(node[1])
        when :vcall then node[1][1] == 'file' || own?(node[1]) || method?(node[1])
        when :args_add_block then !node[2] || (node[2][0] == :symbol_literal && method?(node[2][1][1]))
        when :@const then CONSTANTS.include?(node[1]) || @names.include?(node[1])
        when Symbol then !REFUSED.include?(node[0])
        else true
        end
      end

      def own?(token)
        @own_methods.include?(token[1])
      end

      # Operators pass, and a capital is held against the constants.
      def method?(token)
        return false unless token.is_a?(Array)

        name = token[1]
        %i[@op @const].include?(token[0]) || METHODS.include?(name) || @names.include?(name) || name.start_with?('function_')
      end

      def library?(node)
        return false unless node[0] == :command && node[1][1] == 'require'

        words = node[2].flatten
        !words.include?(:string_embexpr) && words.grep(String).then { |texts| texts.one? && LIBRARIES.include?(texts[0]) }
      end

      def on_name?(node)
        %i[call command_call].include?(node[0]) && node[1].flatten.grep(String) == ['File'] &&
          node[3].is_a?(Array) && ON_NAMES.include?(node[3][1])
      end
    end
  end
end
