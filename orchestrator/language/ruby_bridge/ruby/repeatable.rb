require 'ripper'

module Orch
  # Whether a template's code gives the same text whenever its variables are the same.
  # It does if it names only what is listed here; anything else may read the clock or a file.
  module Repeatable
    CONSTANTS = %w[
      Array Comparable Enumerable FalseClass Float Hash Integer NilClass Numeric Range Regexp String
      Symbol TrueClass ArgumentError StandardError
    ].to_set.freeze

    METHODS = %w[
      scope lookupvar call_function has_variable? exist? classes all_tags file raise fail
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
    ].to_set.freeze

    REFUSED = %i[
      @gvar @cvar @backtick xstring_literal def defs class sclass module alias var_alias undef
      super zsuper BEGIN END
    ].to_set.freeze

    class << self
      def code?(code)
        tree = Ripper.sexp(code)
        !tree.nil? && tree?(tree)
      end

      private

      def tree?(node)
        !node.is_a?(Array) || (node?(node) && node.all? { |child| tree?(child) })
      end

      def node?(node)
        case node[0]
        when :call, :command_call, :field then method?(node[3])
        when :fcall, :vcall, :command then method?(node[1])
        when :args_add_block then !node[2] || (node[2][0] == :symbol_literal && method?(node[2][1][1]))
        when :@const then CONSTANTS.include?(node[1])
        when Symbol then !REFUSED.include?(node[0])
        else true
        end
      end

      # Operators pass, and a capital is held against the constants.
      def method?(token)
        return false unless token.is_a?(Array)

        %i[@op @const].include?(token[0]) || METHODS.include?(token[1]) || token[1].start_with?('function_')
      end
    end
  end
end
