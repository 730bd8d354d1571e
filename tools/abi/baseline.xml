<abi-corpus version="2.1">
<elf-variable-symbols>
<elf-symbol name="fixed_macros" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_description_rw_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_device_rw_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_modules_rw_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_recwire_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_archive_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_arena_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_codec_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_context_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_descriptor_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_device_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_error_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_keyed_tensor_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_kjt_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_model_config_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_model_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_module_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_mpi_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_permute_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_plan_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_remote_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_serializer_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_server_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_service_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_shard_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_sharded_context_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_tensor_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_thrift_bridge_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_thrift_buffer_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_thrift_protocol_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_version_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_weight_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_rw_weight_source_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_shapes_rw_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_sharding_rw_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_thrift_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_weights_rw_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="header_wire_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="inline_glib_autoptr_cleanup_RwArena" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="inline_glib_autoptr_cleanup_RwContext" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="inline_glib_autoptr_cleanup_RwKeyedJaggedTensor" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="inline_glib_autoptr_cleanup_RwKeyedTensor" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="inline_glib_autoptr_cleanup_RwModel" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="inline_glib_autoptr_cleanup_RwModelConfig" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="inline_glib_autoptr_cleanup_RwModelShard" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="inline_glib_autoptr_cleanup_RwModule" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="inline_glib_autoptr_cleanup_RwServer" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="inline_glib_autoptr_cleanup_RwServiceClient" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="inline_glib_autoptr_cleanup_RwShardedContext" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="inline_glib_autoptr_cleanup_RwThriftBuffer" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="inline_glib_autoptr_cleanup_RwWeightSource" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="inline_rw_string" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_AVAILABLE_IN_1_0" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_DEVICE_ANY_ID" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_DTYPE_BF16" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_DTYPE_FP16" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_DTYPE_FP32" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_DTYPE_INT32" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_DTYPE_INT64" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_DTYPE_OF" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_ENUM_I32" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_ERROR" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_GENERATED_CODE_OLDEST_VERSION" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_GENERATED_CODE_VERSION" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_MAX_DIM" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_MAX_MESSAGE_BYTES" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_MAX_RANKS" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_MAX_SAMPLE_BYTES" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_MAX_SHARDS" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_MAX_THREADS" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_TENSOR" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_TENSOR_OF" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_TYPE_THRIFT_BUFFER" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_VERSION_MAJOR" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_VERSION_MICRO" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="macro_RW_VERSION_MINOR" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_modules_rw_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_archive_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_context_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_device_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_keyed_tensor_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_kjt_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_model_config_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_model_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_module_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_permute_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_plan_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_serializer_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_shard_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_sharded_context_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_tensor_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_weight_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_rw_weight_source_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="recwire_h_includes_wire_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_arena_alloc__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_arena_free__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_arena_new__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_arena_reset__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_binary_descriptor__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_blob_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_blob_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_blob_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_blob_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_bool_descriptor__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_bounds_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_bounds_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_bounds_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_bounds_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_capability_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_capability_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_capability_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_capability_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_context_forward__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_context_forward_on_stream__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_context_get_kernel_name__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_context_get_n_bad_ids__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_context_get_n_truncated_bags__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_context_new__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_context_ref__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_context_run__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_context_unref__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_context_wait__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_copy__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_data_type_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_decode__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_deserialize__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_device_cpu__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_device_meta__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_device_parse__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_device_record_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_device_record_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_device_record_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_device_record_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_device_to_string__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_device_type_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_dim_type_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_double_descriptor__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_ebc_config_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_ebc_config_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_ebc_config_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_ebc_config_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_ebc_json_serializer__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_ebc_thrift_serializer__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_embedded_descriptor__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_embedding_group_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_embedding_group_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_embedding_group_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_embedding_group_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_encode__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_enum_get_name__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_enum_parse__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_error_quark__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_feature_description_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_feature_description_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_feature_description_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_feature_description_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_fp_ebc_config_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_fp_ebc_config_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_fp_ebc_config_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_fp_ebc_config_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_fp_ebc_json_serializer__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_fp_ebc_thrift_serializer__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_get_gpu_info__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_get_n_gpus__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_i16_descriptor__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_i32_descriptor__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_i64_descriptor__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_i8_descriptor__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_is_model_file__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_keyed_tensor_get_key__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_keyed_tensor_get_length__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_keyed_tensor_get_n_keys__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_keyed_tensor_get_offset__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_keyed_tensor_get_values__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_keyed_tensor_new__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_keyed_tensor_new_empty__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_keyed_tensor_ref__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_keyed_tensor_to_device__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_keyed_tensor_unref__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_keyed_tensor_view_key__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_concat__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_find_key__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_get_batch_size__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_get_inverse_indices__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_get_inverse_key__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_get_key__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_get_lengths__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_get_n_inverse_keys__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_get_n_keys__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_get_offsets__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_get_stride__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_get_values__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_get_weights__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_has_variable_stride__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_new__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_parse_batches__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_permute__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_ref__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_split__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_to_device__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_unref__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_kjt_view_key__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_config_add_module__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_config_get_module__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_config_get_n_modules__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_config_get_path__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_config_new__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_config_parse__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_config_ref__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_config_save__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_config_serialize__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_config_set_inputs__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_config_unref__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_describe__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_describe_shards__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_description_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_description_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_description_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_description_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_export__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_get_bounds__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_get_config__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_get_device__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_get_id__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_get_n_outputs__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_get_output_name__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_get_warning__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_has_sample__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_new__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_new_output__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_open__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_open_remote__librecwire_thrift_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_open_with_options__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_part_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_plan_shards__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_ref__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_replay_sample__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_save_weights__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_shard_get_device__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_shard_get_model__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_shard_ref__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_shard_unref__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_model_unref__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_add_slot__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_add_table__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_add_vector__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_description_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_description_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_description_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_description_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_find_weight__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_get_child__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_get_config__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_get_device__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_get_n_weights__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_get_type_name__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_get_warning__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_get_weight__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_new__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_ref__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_module_unref__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_mpi_agree__librecwire_mpi_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_mpi_context_new__librecwire_mpi_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_mpi_shard_open__librecwire_mpi_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_output_description_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_output_description_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_output_description_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_output_description_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pea_config_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pea_config_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pea_config_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pea_config_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pea_json_serializer__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pea_table_config_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pea_table_config_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pea_table_config_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pea_table_config_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pea_thrift_serializer__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_permute_duplicate_pooled_embs__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_permute_duplicate_pooled_embs_on_stream__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_permute_multi_embedding__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_permute_multi_embedding_on_stream__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_permute_pooled_embs__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_plan_builder_add_lookup__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_plan_builder_append_block__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_plan_builder_begin_output__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_plan_builder_find_block__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pooling_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pw_config_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pw_config_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pw_config_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pw_config_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pw_json_serializer__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pw_pea_config_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pw_pea_config_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pw_pea_config_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pw_pea_config_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pw_pea_json_serializer__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pw_pea_thrift_serializer__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pw_thrift_serializer__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pwc_config_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pwc_config_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pwc_config_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pwc_config_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pwc_json_serializer__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_pwc_thrift_serializer__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_rank_description_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_rank_description_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_rank_description_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_rank_description_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_rank_descriptions_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_regroup__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_regroup_config_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_regroup_config_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_regroup_config_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_regroup_config_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_regroup_get_widths__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_regroup_json_serializer__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_regroup_on_stream__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_regroup_thrift_serializer__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_row_layout_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_safetensors_open__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_serialize__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_serializer_default_deserialize__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_serializer_default_serialize__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_serializer_find__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_serializer_register__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_server_free__librecwire_thrift_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_server_get_address__librecwire_thrift_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_server_new__librecwire_thrift_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_server_ref_model__librecwire_thrift_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_server_reload__librecwire_thrift_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_service_client_call__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_service_client_new__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_service_client_ref__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_service_client_unref__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_service_dispatch__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shape_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shape_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shape_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shape_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shape_role_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_description_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_description_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_description_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_description_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_plan_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_plan_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_plan_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_plan_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_plan_save__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_range_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_range_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_range_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_shard_range_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_sharded_context_forward__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_sharded_context_free__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_sharded_context_get_n_bad_ids__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_sharded_context_get_n_truncated_bags__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_sharded_context_run__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_sharded_table_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_sharded_table_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_sharded_table_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_sharded_table_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_sharding_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_split_model_file__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_string_descriptor__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_table_config_decode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_table_config_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_table_config_encode__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_table_config_init__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_thrift_buffer_get_position__librecwire_thrift_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_thrift_buffer_get_type__librecwire_thrift_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_thrift_buffer_new__librecwire_thrift_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_thrift_buffer_take_output__librecwire_thrift_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_thrift_protocol_new__librecwire_thrift_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_thrift_read__librecwire_thrift_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_thrift_write__librecwire_thrift_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_uuid_descriptor__librecwire_wire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_verify_model_file__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_weight_get_dim__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_weight_get_layout__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_weight_get_n_rows__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_weight_get_name__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_weight_kind_descriptor__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_weight_read_rows__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="rw_weight_source_free__librecwire_so_1_RECWIRE_1_0" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="thrift_h_includes_rw_remote_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="thrift_h_includes_rw_server_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="thrift_h_includes_rw_thrift_bridge_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="thrift_h_includes_rw_thrift_buffer_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="thrift_h_includes_rw_thrift_protocol_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="thrift_h_includes_wire_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwArena" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwBadIds" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwBinary" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwBlob" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwBlobList" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwBlock" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwBounds" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwCapability" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwContext" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwContextOptions" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwDataType" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwDescriptor" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwDescriptorFlags" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwDevice" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwDeviceRecord" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwDeviceType" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwDimType" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwDimTypeList" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwEbcConfig" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwEmbeddingGroup" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwEmbeddingGroupList" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwEnumValue" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwError" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwExchangeFunc" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwExpectedIds" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwExportOptions" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwFeatureDescription" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwFeatureDescriptionList" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwField" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwFieldFlags" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwFpEbcConfig" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwGpuInfo" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwI64List" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwKeyedJaggedTensor" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwKeyedTensor" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwKind" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwKjtParts" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwLimits" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwLoad" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwLookup" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwModel" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwModelConfig" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwModelDescription" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwModelPart" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwModelShard" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwModule" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwModuleClass" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwModuleDescription" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwModuleDescriptionList" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwOpenOptions" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwOutputDescription" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwOutputDescriptionList" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwPacking" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwPeaConfig" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwPeaTableConfig" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwPeaTableConfigList" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwPlanBuilder" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwPooling" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwProgressFunc" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwProtocol" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwPwConfig" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwPwPeaConfig" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwPwcConfig" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwRankDescription" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwRankDescriptionList" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwRankDescriptions" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwRegroupConfig" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwRemoteOptions" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwReplayReport" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwRowLayout" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwSample" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwSaveWeightsOptions" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwSerializerFormat" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwSerializerInterface" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwServer" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwServerOptions" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwServiceClient" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwServiceDescriptor" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwServiceMethod" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwShape" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwShapeList" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwShapeRole" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwShard" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwShardDescription" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwShardDescriptionList" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwShardList" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwShardOptions" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwShardPlan" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwShardRange" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwShardedContext" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwShardedTable" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwShardedTableList" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwSharding" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwString" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwStringI32Map" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwStringI64Map" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwStringList" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwStringListList" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwStringStringMap" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwTableConfig" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwTableConfigList" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwTableReport" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwTableSpec" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwTensorInfo" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwThriftBuffer" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwUuid" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwWeight" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwWeightKind" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="type_RwWeightSource" size="8" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="wire_h_includes_rw_arena_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="wire_h_includes_rw_codec_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="wire_h_includes_rw_descriptor_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="wire_h_includes_rw_error_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="wire_h_includes_rw_service_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
<elf-symbol name="wire_h_includes_rw_version_h" size="4" type="object-type" binding="global-binding" is-defined="yes" />
</elf-variable-symbols>
<abi-instr address-size="64" path="probe.c" language="LANG_C11">
<type-decl name="bool" size-in-bits="8" id="c894953d" />
<array-type-def dimensions="1" type-id="c894953d" size-in-bits="96" id="84a8e604">
<subrange length="12" type-id="f0981eeb" id="84827bdc" />
</array-type-def>
<array-type-def dimensions="1" type-id="c894953d" size-in-bits="104" id="48a648f9">
<subrange length="13" type-id="f0981eeb" id="487fded1" />
</array-type-def>
<array-type-def dimensions="1" type-id="c894953d" size-in-bits="112" id="48ad04be">
<subrange length="14" type-id="f0981eeb" id="48882d96" />
</array-type-def>
<array-type-def dimensions="1" type-id="c894953d" size-in-bits="120" id="44aabfdb">
<subrange length="15" type-id="f0981eeb" id="8484ba73" />
</array-type-def>
<array-type-def dimensions="1" type-id="c894953d" size-in-bits="128" id="84b1e060">
<subrange length="16" type-id="f0981eeb" id="848d0938" />
</array-type-def>
<type-decl name="char" size-in-bits="8" id="a84c031d" />
<type-decl name="double" size-in-bits="64" id="a0eb0f08" />
<enum-decl name="RwBadIds" naming-typedef-id="d3ff5edc" id="d7ee5498">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_BAD_IDS_ERROR" value="0" />
<enumerator name="RW_BAD_IDS_SKIP" value="1" />
<enumerator name="RW_BAD_IDS_ROW0" value="2" />
</enum-decl>
<enum-decl name="RwDataType" naming-typedef-id="3252d407" id="99cf2b03">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_DATA_TYPE_FP32" value="0" />
<enumerator name="RW_DATA_TYPE_FP16" value="1" />
<enumerator name="RW_DATA_TYPE_BF16" value="2" />
<enumerator name="RW_DATA_TYPE_INT64" value="3" />
<enumerator name="RW_DATA_TYPE_INT32" value="4" />
<enumerator name="RW_DATA_TYPE_INT8" value="5" />
<enumerator name="RW_DATA_TYPE_UINT8" value="6" />
<enumerator name="RW_DATA_TYPE_INT4" value="7" />
<enumerator name="RW_DATA_TYPE_INT2" value="8" />
<enumerator name="RW_DATA_TYPE_NFP8" value="9" />
</enum-decl>
<enum-decl name="RwDescriptorFlags" naming-typedef-id="475ec0c1" id="1079ad8d">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_DESCRIPTOR_JSON_TUPLE" value="1" />
<enumerator name="RW_DESCRIPTOR_JSON_EMBEDDED" value="2" />
</enum-decl>
<enum-decl name="RwDeviceType" naming-typedef-id="e06dfc95" id="9288d5b1">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_DEVICE_TYPE_CPU" value="0" />
<enumerator name="RW_DEVICE_TYPE_CUDA" value="1" />
<enumerator name="RW_DEVICE_TYPE_META" value="2" />
</enum-decl>
<enum-decl name="RwDimType" naming-typedef-id="0da6be4f" id="4fb24883">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_DIM_TYPE_UNKNOWN" value="0" />
<enumerator name="RW_DIM_TYPE_CONSTANT" value="1" />
<enumerator name="RW_DIM_TYPE_BATCH" value="2" />
<enumerator name="RW_DIM_TYPE_BATCH_OF_FEATURE_MAX" value="3" />
<enumerator name="RW_DIM_TYPE_BATCH_OF_FEATURE_MAX_DEFAULT" value="4" />
<enumerator name="RW_DIM_TYPE_FEATURE_MAX" value="5" />
<enumerator name="RW_DIM_TYPE_FEATURE_MAX_DEFAULT" value="6" />
</enum-decl>
<enum-decl name="RwError" naming-typedef-id="960a3ee7" id="3c25f35b">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_ERROR_MALFORMED" value="1" />
<enumerator name="RW_ERROR_INVALID" value="2" />
<enumerator name="RW_ERROR_LIMIT" value="3" />
<enumerator name="RW_ERROR_NOT_FOUND" value="4" />
<enumerator name="RW_ERROR_SHAPE" value="5" />
<enumerator name="RW_ERROR_UNSUPPORTED" value="6" />
<enumerator name="RW_ERROR_CORRUPT" value="7" />
<enumerator name="RW_ERROR_DEVICE" value="8" />
<enumerator name="RW_ERROR_BAD_ID" value="9" />
<enumerator name="RW_ERROR_NO_MEMORY" value="10" />
<enumerator name="RW_ERROR_IO" value="11" />
<enumerator name="RW_ERROR_CANCELLED" value="12" />
<enumerator name="RW_ERROR_REMOTE" value="13" />
<enumerator name="RW_ERROR_TIMEOUT" value="14" />
</enum-decl>
<enum-decl name="RwFieldFlags" naming-typedef-id="acc968e0" id="8deb1614">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_FIELD_REQUIRED" value="1" />
<enumerator name="RW_FIELD_OPTIONAL" value="2" />
<enumerator name="RW_FIELD_JSON_NULL" value="4" />
<enumerator name="RW_FIELD_JSON_PAIRS" value="8" />
</enum-decl>
<enum-decl name="RwFixedMacros" id="9dca44ba">
<underlying-type type-id="9cac1fee" />
<enumerator name="value_of_RW_DEVICE_ANY_ID" value="-1" />
<enumerator name="value_of_RW_GENERATED_CODE_OLDEST_VERSION" value="1" />
<enumerator name="value_of_RW_VERSION_MAJOR" value="1" />
</enum-decl>
<enum-decl name="RwKind" naming-typedef-id="d84fdf5d" id="e90ce979">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_KIND_BOOL" value="0" />
<enumerator name="RW_KIND_I8" value="1" />
<enumerator name="RW_KIND_I16" value="2" />
<enumerator name="RW_KIND_I32" value="3" />
<enumerator name="RW_KIND_I64" value="4" />
<enumerator name="RW_KIND_DOUBLE" value="5" />
<enumerator name="RW_KIND_STRING" value="6" />
<enumerator name="RW_KIND_BINARY" value="7" />
<enumerator name="RW_KIND_UUID" value="8" />
<enumerator name="RW_KIND_ENUM" value="9" />
<enumerator name="RW_KIND_LIST" value="10" />
<enumerator name="RW_KIND_SET" value="11" />
<enumerator name="RW_KIND_MAP" value="12" />
<enumerator name="RW_KIND_STRUCT" value="13" />
<enumerator name="RW_KIND_UNION" value="14" />
</enum-decl>
<enum-decl name="RwLoad" naming-typedef-id="de5a8d4f" id="4a6d56d3">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_LOAD_MAP" value="0" />
<enumerator name="RW_LOAD_PREFAULT" value="1" />
<enumerator name="RW_LOAD_HUGE_PAGES" value="2" />
</enum-decl>
<enum-decl name="RwModelPart" naming-typedef-id="c0b5a011" id="3fbd2bc5">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_MODEL_PART_WHOLE" value="0" />
<enumerator name="RW_MODEL_PART_COMPUTE" value="1" />
<enumerator name="RW_MODEL_PART_REMOTE" value="2" />
</enum-decl>
<enum-decl name="RwPacking" naming-typedef-id="28692efe" id="996bc9a2">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_PACKING_AUTO" value="0" />
<enumerator name="RW_PACKING_TABLE_BATCHED" value="1" />
<enumerator name="RW_PACKING_SPLIT" value="2" />
<enumerator name="RW_PACKING_FUSED" value="3" />
</enum-decl>
<enum-decl name="RwPooling" naming-typedef-id="d3a88323" id="3298dfdf">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_POOLING_SUM" value="0" />
<enumerator name="RW_POOLING_MEAN" value="1" />
<enumerator name="RW_POOLING_NONE" value="2" />
</enum-decl>
<enum-decl name="RwProtocol" naming-typedef-id="c2abba53" id="e6b59897">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_PROTOCOL_BINARY" value="0" />
<enumerator name="RW_PROTOCOL_COMPACT" value="1" />
<enumerator name="RW_PROTOCOL_JSON" value="2" />
</enum-decl>
<enum-decl name="RwRowLayout" naming-typedef-id="8718779f" id="cd97fe03">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_ROW_LAYOUT_FP32" value="0" />
<enumerator name="RW_ROW_LAYOUT_FP16" value="1" />
<enumerator name="RW_ROW_LAYOUT_BF16" value="2" />
<enumerator name="RW_ROW_LAYOUT_INT8" value="3" />
<enumerator name="RW_ROW_LAYOUT_INT4" value="4" />
<enumerator name="RW_ROW_LAYOUT_INT2" value="5" />
<enumerator name="RW_ROW_LAYOUT_INT8_FUSED" value="6" />
</enum-decl>
<enum-decl name="RwSerializerFormat" naming-typedef-id="8d8f6afc" id="7fd4d6a0">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_SERIALIZER_FORMAT_THRIFT" value="0" />
<enumerator name="RW_SERIALIZER_FORMAT_JSON" value="1" />
</enum-decl>
<enum-decl name="RwShapeRole" naming-typedef-id="84b50d70" id="8e89ccc4">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_SHAPE_ROLE_INPUT" value="0" />
<enumerator name="RW_SHAPE_ROLE_WEIGHT" value="1" />
<enumerator name="RW_SHAPE_ROLE_INTERMEDIATE" value="2" />
<enumerator name="RW_SHAPE_ROLE_OUTPUT" value="3" />
</enum-decl>
<enum-decl name="RwSharding" naming-typedef-id="a719cc1f" id="b7cf3ca3">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_SHARDING_TABLE" value="0" />
<enumerator name="RW_SHARDING_ROW" value="1" />
<enumerator name="RW_SHARDING_COLUMN" value="2" />
<enumerator name="RW_SHARDING_REPLICATED" value="3" />
</enum-decl>
<enum-decl name="RwWeightKind" naming-typedef-id="ab0f4fb9" id="0fcd1045">
<underlying-type type-id="9cac1fee" />
<enumerator name="RW_WEIGHT_KIND_PRELOAD" value="0" />
<enumerator name="RW_WEIGHT_KIND_TABLE" value="1" />
</enum-decl>
<type-decl name="float" size-in-bits="32" id="a6c45d85" />
<array-type-def dimensions="1" type-id="fbe68e48" size-in-bits="128" id="231bc06f">
<subrange length="2" type-id="f0981eeb" id="52efc4ef" />
</array-type-def>
<array-type-def dimensions="1" type-id="192c673e" size-in-bits="128" id="40125275">
<subrange length="2" type-id="f0981eeb" id="52efc4ef" />
</array-type-def>
<array-type-def dimensions="1" type-id="192c673e" size-in-bits="256" id="3c03419f">
<subrange length="4" type-id="f0981eeb" id="16fe7105" />
</array-type-def>
<array-type-def dimensions="1" type-id="bbb9c8d7" size-in-bits="768" id="06275b51">
<subrange length="12" type-id="f0981eeb" id="84827bdc" />
</array-type-def>
<array-type-def dimensions="1" type-id="bbb9c8d7" size-in-bits="384" id="0383bfe8">
<subrange length="6" type-id="f0981eeb" id="52fa524b" />
</array-type-def>
<array-type-def dimensions="1" type-id="f2d9c5d7" size-in-bits="128" id="f8ec7633">
<subrange length="16" type-id="f0981eeb" id="848d0938" />
</array-type-def>
<type-decl name="int" size-in-bits="32" id="95e97e5e" />
<type-decl name="long int" size-in-bits="64" id="95e97e5f" />
<type-decl name="short int" size-in-bits="16" id="95e97e60" />
<class-decl name="DLDataType" is-struct="yes" id="3ab6290d" is-declaration-only="yes" />
<class-decl name="DLTensor" is-struct="yes" id="31e5f624" is-declaration-only="yes" />
<class-decl name="RwBinary" size-in-bits="128" is-struct="yes" naming-typedef-id="a327d0fa" id="3537ca37">
<data-member layout-offset-in-bits="0">
<var-decl name="data" type-id="1d0f9057" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwBlob" size-in-bits="1088" is-struct="yes" id="16bf12d5">
<data-member layout-offset-in-bits="0">
<var-decl name="name" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="kind" type-id="ab0f4fb9" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="rows" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="dim" type-id="6bdeefd3" />
</data-member>
<data-member layout-offset-in-bits="288">
<var-decl name="layout" type-id="8718779f" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="row_stride" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="384">
<var-decl name="bytes" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="448">
<var-decl name="offset" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="512">
<var-decl name="checksum" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="576">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="960">
<var-decl name="has.offset" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="968">
<var-decl name="has.checksum" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="976">
<var-decl name="has.spare" type-id="48ad04be" />
</data-member>
</class-decl>
<class-decl name="RwBlobList" size-in-bits="128" is-struct="yes" naming-typedef-id="3a7d1ca8" id="fdc2cff1">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="b34b1a25" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwBounds" size-in-bits="832" is-struct="yes" id="0672aa8f">
<data-member layout-offset-in-bits="0">
<var-decl name="max_batch" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="max_ids" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="max_ids_by_feature" type-id="af734d53" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="704">
<var-decl name="has.max_ids" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="712">
<var-decl name="has.spare" type-id="44aabfdb" />
</data-member>
</class-decl>
<class-decl name="RwCapability" size-in-bits="64" is-struct="yes" id="51718434">
<data-member layout-offset-in-bits="0">
<var-decl name="major" type-id="6bdeefd3" />
</data-member>
<data-member layout-offset-in-bits="32">
<var-decl name="minor" type-id="6bdeefd3" />
</data-member>
</class-decl>
<class-decl name="RwContextOptions" size-in-bits="256" is-struct="yes" naming-typedef-id="beaf6570" id="fbaee181">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="n_threads" type-id="f46be515" />
</data-member>
<data-member layout-offset-in-bits="96">
<var-decl name="bad_ids" type-id="d3ff5edc" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="truncate" type-id="b439c6cb" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="bounds" type-id="5ff4f8d8" />
</data-member>
</class-decl>
<class-decl name="RwDevice" size-in-bits="64" is-struct="yes" naming-typedef-id="2dec341d" id="497a33f0">
<data-member layout-offset-in-bits="0">
<var-decl name="type" type-id="e06dfc95" />
</data-member>
<data-member layout-offset-in-bits="32">
<var-decl name="id" type-id="6bdeefd3" />
</data-member>
</class-decl>
<class-decl name="RwDeviceRecord" size-in-bits="960" is-struct="yes" id="5a398bd5">
<data-member layout-offset-in-bits="0">
<var-decl name="type" type-id="e06dfc95" />
</data-member>
<data-member layout-offset-in-bits="32">
<var-decl name="id" type-id="6bdeefd3" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="capability" type-id="9f54f092" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="name" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="properties" type-id="4fbb016b" />
</data-member>
<data-member layout-offset-in-bits="448">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="832">
<var-decl name="has.id" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="840">
<var-decl name="has.name" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="848">
<var-decl name="has.properties" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="856">
<var-decl name="has.spare" type-id="48a648f9" />
</data-member>
</class-decl>
<class-decl name="RwDimTypeList" size-in-bits="128" is-struct="yes" naming-typedef-id="150577b7" id="6ad61068">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="776522f6" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwEbcConfig" size-in-bits="1216" is-struct="yes" id="55a10d28">
<data-member layout-offset-in-bits="0">
<var-decl name="tables" type-id="2b09fd03" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="is_weighted" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="device" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="spare" type-id="06275b51" />
</data-member>
<data-member layout-offset-in-bits="1088">
<var-decl name="has.device" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="1096">
<var-decl name="has.spare" type-id="44aabfdb" />
</data-member>
</class-decl>
<class-decl name="RwEmbeddingGroup" size-in-bits="768" is-struct="yes" id="44e20ea2">
<data-member layout-offset-in-bits="0">
<var-decl name="name" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="features" type-id="5927789e" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="640">
<var-decl name="has.spare" type-id="84b1e060" />
</data-member>
</class-decl>
<class-decl name="RwEmbeddingGroupList" size-in-bits="128" is-struct="yes" naming-typedef-id="83425057" id="db0c117e">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="957fe8f0" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwEnumValue" size-in-bits="128" is-struct="yes" naming-typedef-id="2ea83f3f" id="f0e725d4">
<data-member layout-offset-in-bits="0">
<var-decl name="name" type-id="80f4b756" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="value" type-id="6bdeefd3" />
</data-member>
</class-decl>
<class-decl name="RwExpectedIds" size-in-bits="128" is-struct="yes" naming-typedef-id="7563a4db" id="0f49995c">
<data-member layout-offset-in-bits="0">
<var-decl name="feature" type-id="80f4b756" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="ids_per_sample" type-id="a0eb0f08" />
</data-member>
</class-decl>
<class-decl name="RwExportOptions" size-in-bits="768" is-struct="yes" naming-typedef-id="d8040da5" id="e32395ea">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="source" type-id="f9465e2b" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="init_seed" type-id="dba02597" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="no_weights" type-id="b439c6cb" />
</data-member>
<data-member layout-offset-in-bits="224">
<var-decl name="packing" type-id="28692efe" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="layout" type-id="947f799f" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="device" type-id="84fe87e5" />
</data-member>
<data-member layout-offset-in-bits="384">
<var-decl name="bounds" type-id="5ff4f8d8" />
</data-member>
<data-member layout-offset-in-bits="448">
<var-decl name="metadata" type-id="ed0b2b03" />
</data-member>
<data-member layout-offset-in-bits="512">
<var-decl name="progress" type-id="470a698e" />
</data-member>
<data-member layout-offset-in-bits="576">
<var-decl name="report" type-id="944ed004" />
</data-member>
<data-member layout-offset-in-bits="640">
<var-decl name="user_data" type-id="192c673e" />
</data-member>
<data-member layout-offset-in-bits="704">
<var-decl name="sample" type-id="44873ead" />
</data-member>
</class-decl>
<class-decl name="RwFeatureDescription" size-in-bits="832" is-struct="yes" id="19e69f5a">
<data-member layout-offset-in-bits="0">
<var-decl name="name" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="is_weighted" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="rows" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="max_length" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="704">
<var-decl name="has.rows" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="712">
<var-decl name="has.max_length" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="720">
<var-decl name="has.spare" type-id="48ad04be" />
</data-member>
</class-decl>
<class-decl name="RwFeatureDescriptionList" size-in-bits="128" is-struct="yes" naming-typedef-id="85b3bdd7" id="b6fa4d36">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="2774f748" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwField" size-in-bits="320" is-struct="yes" naming-typedef-id="e761a8c9" id="60f8493a">
<data-member layout-offset-in-bits="0">
<var-decl name="name" type-id="80f4b756" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="json_name" type-id="80f4b756" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="type" type-id="a5b25db4" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="offset" type-id="27c12ea0" />
</data-member>
<data-member layout-offset-in-bits="224">
<var-decl name="has_offset" type-id="27c12ea0" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="id" type-id="ffe455fd" />
</data-member>
<data-member layout-offset-in-bits="272">
<var-decl name="flags" type-id="bbbc076e" />
</data-member>
</class-decl>
<class-decl name="RwFpEbcConfig" size-in-bits="704" is-struct="yes" id="0790d6b2">
<data-member layout-offset-in-bits="0">
<var-decl name="is_fp_collection" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="features" type-id="5927789e" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="576">
<var-decl name="has.spare" type-id="84b1e060" />
</data-member>
</class-decl>
<class-decl name="RwGpuInfo" size-in-bits="320" is-struct="yes" naming-typedef-id="d877471b" id="e1d1b820">
<data-member layout-offset-in-bits="0">
<var-decl name="id" type-id="6bdeefd3" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="name" type-id="80f4b756" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="capability" type-id="5949e5c1" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="n_bytes" type-id="bbb9c8d7" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="problem" type-id="80f4b756" />
</data-member>
</class-decl>
<class-decl name="RwI64List" size-in-bits="128" is-struct="yes" naming-typedef-id="9a7eee38" id="ffa3ca2f">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="73cc2c2d" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwKjtParts" size-in-bits="832" is-struct="yes" naming-typedef-id="01c49408" id="a78f4111">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="keys" type-id="13956559" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="n_keys" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="values" type-id="d2abf35d" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="lengths" type-id="d2abf35d" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="offsets" type-id="d2abf35d" />
</data-member>
<data-member layout-offset-in-bits="384">
<var-decl name="weights" type-id="d2abf35d" />
</data-member>
<data-member layout-offset-in-bits="448">
<var-decl name="stride_per_key" type-id="1c8eb52e" />
</data-member>
<data-member layout-offset-in-bits="512">
<var-decl name="inverse_indices" type-id="d2abf35d" />
</data-member>
<data-member layout-offset-in-bits="576">
<var-decl name="inverse_keys" type-id="13956559" />
</data-member>
<data-member layout-offset-in-bits="640">
<var-decl name="n_inverse_keys" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="704">
<var-decl name="owner" type-id="192c673e" />
</data-member>
<data-member layout-offset-in-bits="768">
<var-decl name="release" type-id="8520c980" />
</data-member>
</class-decl>
<class-decl name="RwLimits" size-in-bits="320" is-struct="yes" naming-typedef-id="275fda13" id="bb7a2c6a">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="max_depth" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="max_bytes" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="max_memory" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="max_copy" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwLookup" size-in-bits="320" is-struct="yes" naming-typedef-id="3cab5901" id="157ca480">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="feature" type-id="80f4b756" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="table" type-id="69a7892b" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="mean" type-id="b439c6cb" />
</data-member>
<data-member layout-offset-in-bits="224">
<var-decl name="weighted" type-id="b439c6cb" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="position_weights" type-id="69a7892b" />
</data-member>
</class-decl>
<class-decl name="RwModelDescription" size-in-bits="2304" is-struct="yes" id="979661bf">
<data-member layout-offset-in-bits="0">
<var-decl name="model_id" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="file_bytes" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="device" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="modules" type-id="54702fcf" />
</data-member>
<data-member layout-offset-in-bits="448">
<var-decl name="features" type-id="85b3bdd7" />
</data-member>
<data-member layout-offset-in-bits="576">
<var-decl name="outputs" type-id="a84a6cc4" />
</data-member>
<data-member layout-offset-in-bits="704">
<var-decl name="blobs" type-id="3a7d1ca8" />
</data-member>
<data-member layout-offset-in-bits="832">
<var-decl name="bounds" type-id="36642c37" />
</data-member>
<data-member layout-offset-in-bits="896">
<var-decl name="bound_shapes" type-id="7b7f7be8" />
</data-member>
<data-member layout-offset-in-bits="1024">
<var-decl name="context_bytes" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="1088">
<var-decl name="metadata" type-id="4fbb016b" />
</data-member>
<data-member layout-offset-in-bits="1280">
<var-decl name="gpu" type-id="a16a87c5" />
</data-member>
<data-member layout-offset-in-bits="1344">
<var-decl name="part" type-id="c0b5a011" />
</data-member>
<data-member layout-offset-in-bits="1408">
<var-decl name="spare" type-id="06275b51" />
</data-member>
<data-member layout-offset-in-bits="2176">
<var-decl name="has.model_id" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="2184">
<var-decl name="has.file_bytes" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="2192">
<var-decl name="has.context_bytes" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="2200">
<var-decl name="has.part" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="2208">
<var-decl name="has.spare" type-id="84a8e604" />
</data-member>
</class-decl>
<class-decl name="RwModuleClass" size-in-bits="256" is-struct="yes" naming-typedef-id="e5311b45" id="f9aa18fa">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="declare" type-id="a5587f67" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="lower" type-id="997b8b23" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="reads_outputs" type-id="b439c6cb" />
</data-member>
</class-decl>
<class-decl name="RwModuleDescription" size-in-bits="768" is-struct="yes" id="44fe8e8c">
<data-member layout-offset-in-bits="0">
<var-decl name="path" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="type_name" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="640">
<var-decl name="has.spare" type-id="84b1e060" />
</data-member>
</class-decl>
<class-decl name="RwModuleDescriptionList" size-in-bits="128" is-struct="yes" naming-typedef-id="54702fcf" id="ff5c4614">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="7858352a" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwOpenOptions" size-in-bits="192" is-struct="yes" naming-typedef-id="dcafe0ff" id="acb05480">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="device" type-id="84fe87e5" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="load" type-id="de5a8d4f" />
</data-member>
</class-decl>
<class-decl name="RwOutputDescription" size-in-bits="1024" is-struct="yes" id="9c59bf8b">
<data-member layout-offset-in-bits="0">
<var-decl name="name" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="dtype" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="keys" type-id="5927789e" />
</data-member>
<data-member layout-offset-in-bits="384">
<var-decl name="length_per_key" type-id="9a7eee38" />
</data-member>
<data-member layout-offset-in-bits="512">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="896">
<var-decl name="has.spare" type-id="84b1e060" />
</data-member>
</class-decl>
<class-decl name="RwOutputDescriptionList" size-in-bits="128" is-struct="yes" naming-typedef-id="a84a6cc4" id="d7b47333">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="d3e508eb" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwPeaConfig" size-in-bits="1344" is-struct="yes" id="65e06ce2">
<data-member layout-offset-in-bits="0">
<var-decl name="tables" type-id="11b2acbf" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="embedding_groups" type-id="83425057" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="feature_processor" type-id="eaaad299" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="device" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="448">
<var-decl name="spare" type-id="06275b51" />
</data-member>
<data-member layout-offset-in-bits="1216">
<var-decl name="has.device" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="1224">
<var-decl name="has.spare" type-id="44aabfdb" />
</data-member>
</class-decl>
<class-decl name="RwPeaTableConfig" size-in-bits="1600" is-struct="yes" id="e56e2016">
<data-member layout-offset-in-bits="0">
<var-decl name="num_embeddings" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="embedding_dim" type-id="6bdeefd3" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="name" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="data_type" type-id="3252d407" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="feature_names" type-id="5927789e" />
</data-member>
<data-member layout-offset-in-bits="448">
<var-decl name="weight_init_max" type-id="a0eb0f08" />
</data-member>
<data-member layout-offset-in-bits="512">
<var-decl name="weight_init_min" type-id="a0eb0f08" />
</data-member>
<data-member layout-offset-in-bits="576">
<var-decl name="need_pos" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="608">
<var-decl name="pooling" type-id="d3a88323" />
</data-member>
<data-member layout-offset-in-bits="640">
<var-decl name="is_weighted" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="704">
<var-decl name="spare" type-id="06275b51" />
</data-member>
<data-member layout-offset-in-bits="1472">
<var-decl name="has.weight_init_max" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="1480">
<var-decl name="has.weight_init_min" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="1488">
<var-decl name="has.spare" type-id="48ad04be" />
</data-member>
</class-decl>
<class-decl name="RwPeaTableConfigList" size-in-bits="128" is-struct="yes" naming-typedef-id="11b2acbf" id="642158c2">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="441e6dec" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwPwConfig" size-in-bits="576" is-struct="yes" id="b8363bb5">
<data-member layout-offset-in-bits="0">
<var-decl name="max_feature_length" type-id="6bdeefd3" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="448">
<var-decl name="has.spare" type-id="84b1e060" />
</data-member>
</class-decl>
<class-decl name="RwPwPeaConfig" size-in-bits="704" is-struct="yes" id="f05c3c91">
<data-member layout-offset-in-bits="0">
<var-decl name="max_feature_lengths" type-id="3265bd42" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="576">
<var-decl name="has.spare" type-id="84b1e060" />
</data-member>
</class-decl>
<class-decl name="RwPwcConfig" size-in-bits="704" is-struct="yes" id="9a4b786a">
<data-member layout-offset-in-bits="0">
<var-decl name="max_feature_lengths" type-id="3265bd42" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="576">
<var-decl name="has.spare" type-id="84b1e060" />
</data-member>
</class-decl>
<class-decl name="RwRankDescription" size-in-bits="832" is-struct="yes" id="02f0e222">
<data-member layout-offset-in-bits="0">
<var-decl name="shards" type-id="7e8a0021" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="bytes" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="lookups" type-id="a0eb0f08" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="bytes_read" type-id="a0eb0f08" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="704">
<var-decl name="has.spare" type-id="84b1e060" />
</data-member>
</class-decl>
<class-decl name="RwRankDescriptionList" size-in-bits="128" is-struct="yes" naming-typedef-id="c8c1f605" id="7a149cfe">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="3cd61980" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwRegroupConfig" size-in-bits="832" is-struct="yes" id="9d9f1014">
<data-member layout-offset-in-bits="0">
<var-decl name="groups" type-id="2c4e96ca" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="keys" type-id="5927789e" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="emb_dtype" type-id="3252d407" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="704">
<var-decl name="has.emb_dtype" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="712">
<var-decl name="has.spare" type-id="44aabfdb" />
</data-member>
</class-decl>
<class-decl name="RwRemoteOptions" size-in-bits="128" is-struct="yes" naming-typedef-id="2998f945" id="e2177a02">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="timeout_ms" type-id="f46be515" />
</data-member>
<data-member layout-offset-in-bits="96">
<var-decl name="protocol" type-id="c2abba53" />
</data-member>
</class-decl>
<class-decl name="RwReplayReport" size-in-bits="256" is-struct="yes" naming-typedef-id="4fa0899a" id="a0f1dd37">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="batch_size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="largest_error" type-id="a0eb0f08" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="largest_share" type-id="a0eb0f08" />
</data-member>
</class-decl>
<class-decl name="RwSample" size-in-bits="256" is-struct="yes" naming-typedef-id="c1e96585" id="0466807c">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="batch" type-id="c0ba08be" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="outputs" type-id="d2abf35d" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="n_outputs" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwSaveWeightsOptions" size-in-bits="320" is-struct="yes" naming-typedef-id="202a61ff" id="b033ba02">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="layout" type-id="947f799f" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="packing" type-id="28692efe" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="progress" type-id="470a698e" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="user_data" type-id="192c673e" />
</data-member>
</class-decl>
<class-decl name="RwServerOptions" size-in-bits="640" is-struct="yes" naming-typedef-id="b37b3db2" id="54c488f1">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="address" type-id="80f4b756" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="open" type-id="31ccd99f" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="context" type-id="47f6275e" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="max_frame_bytes" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="max_response_bytes" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="384">
<var-decl name="max_connections" type-id="f46be515" />
</data-member>
<data-member layout-offset-in-bits="416">
<var-decl name="idle_timeout_ms" type-id="f46be515" />
</data-member>
<data-member layout-offset-in-bits="448">
<var-decl name="drain_timeout_ms" type-id="f46be515" />
</data-member>
<data-member layout-offset-in-bits="512">
<var-decl name="progress" type-id="470a698e" />
</data-member>
<data-member layout-offset-in-bits="576">
<var-decl name="user_data" type-id="192c673e" />
</data-member>
</class-decl>
<class-decl name="RwServiceMethod" size-in-bits="320" is-struct="yes" naming-typedef-id="c3232c07" id="42d59c10">
<data-member layout-offset-in-bits="0">
<var-decl name="name" type-id="80f4b756" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="args" type-id="a5b25db4" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="result" type-id="a5b25db4" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="handler_offset" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="invoke" type-id="ef429b3c" />
</data-member>
</class-decl>
<class-decl name="RwShape" size-in-bits="1088" is-struct="yes" id="2306df4b">
<data-member layout-offset-in-bits="0">
<var-decl name="name" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="role" type-id="84b50d70" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="dtype" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="dims" type-id="9a7eee38" />
</data-member>
<data-member layout-offset-in-bits="448">
<var-decl name="dim_types" type-id="150577b7" />
</data-member>
<data-member layout-offset-in-bits="576">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="960">
<var-decl name="has.spare" type-id="84b1e060" />
</data-member>
</class-decl>
<class-decl name="RwShapeList" size-in-bits="128" is-struct="yes" naming-typedef-id="7b7f7be8" id="b77a56f3">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="4988236b" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwShard" size-in-bits="704" is-struct="yes" id="360b7a62">
<data-member layout-offset-in-bits="0">
<var-decl name="rank" type-id="6bdeefd3" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="rows" type-id="b9c8d997" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="columns" type-id="b9c8d997" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="576">
<var-decl name="has.spare" type-id="84b1e060" />
</data-member>
</class-decl>
<class-decl name="RwShardDescription" size-in-bits="1088" is-struct="yes" id="7c5cda94">
<data-member layout-offset-in-bits="0">
<var-decl name="table_name" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="sharding" type-id="a719cc1f" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="rows" type-id="b9c8d997" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="columns" type-id="b9c8d997" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="layout" type-id="8718779f" />
</data-member>
<data-member layout-offset-in-bits="384">
<var-decl name="bytes" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="448">
<var-decl name="lookups" type-id="a0eb0f08" />
</data-member>
<data-member layout-offset-in-bits="512">
<var-decl name="bytes_read" type-id="a0eb0f08" />
</data-member>
<data-member layout-offset-in-bits="576">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="960">
<var-decl name="has.spare" type-id="84b1e060" />
</data-member>
</class-decl>
<class-decl name="RwShardDescriptionList" size-in-bits="128" is-struct="yes" naming-typedef-id="7e8a0021" id="f97a29dc">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="2c994d22" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwShardList" size-in-bits="128" is-struct="yes" naming-typedef-id="a9dbf3cd" id="8d13b63e">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="40c82f70" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwShardOptions" size-in-bits="320" is-struct="yes" naming-typedef-id="bf7cf9f9" id="abbc0fcc">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="memory" type-id="bbb9c8d7" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="sharding" type-id="5f86e61f" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="expected_ids" type-id="62ce6ab3" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="n_expected_ids" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwShardPlan" size-in-bits="768" is-struct="yes" id="9f302749">
<data-member layout-offset-in-bits="0">
<var-decl name="ranks" type-id="6bdeefd3" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="memory" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="tables" type-id="ce09a504" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="640">
<var-decl name="has.memory" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="648">
<var-decl name="has.spare" type-id="44aabfdb" />
</data-member>
</class-decl>
<class-decl name="RwShardRange" size-in-bits="128" is-struct="yes" id="483606cf">
<data-member layout-offset-in-bits="0">
<var-decl name="start" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="stop" type-id="fbe68e48" />
</data-member>
</class-decl>
<class-decl name="RwShardedTable" size-in-bits="960" is-struct="yes" id="2d3fbd75">
<data-member layout-offset-in-bits="0">
<var-decl name="name" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="rows" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="dim" type-id="6bdeefd3" />
</data-member>
<data-member layout-offset-in-bits="224">
<var-decl name="sharding" type-id="a719cc1f" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="lookups" type-id="a0eb0f08" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="shards" type-id="a9dbf3cd" />
</data-member>
<data-member layout-offset-in-bits="448">
<var-decl name="spare" type-id="0383bfe8" />
</data-member>
<data-member layout-offset-in-bits="832">
<var-decl name="has.lookups" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="840">
<var-decl name="has.shards" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="848">
<var-decl name="has.spare" type-id="48ad04be" />
</data-member>
</class-decl>
<class-decl name="RwShardedTableList" size-in-bits="128" is-struct="yes" naming-typedef-id="ce09a504" id="f415c351">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="d0281c85" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwString" size-in-bits="128" is-struct="yes" naming-typedef-id="568fa082" id="04523fdf">
<data-member layout-offset-in-bits="0">
<var-decl name="data" type-id="80f4b756" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwStringI32Map" size-in-bits="192" is-struct="yes" naming-typedef-id="3265bd42" id="ba504cf3">
<data-member layout-offset-in-bits="0">
<var-decl name="keys" type-id="95ec7a47" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="values" type-id="8f8d4a60" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwStringI64Map" size-in-bits="192" is-struct="yes" naming-typedef-id="af734d53" id="028fa2ae">
<data-member layout-offset-in-bits="0">
<var-decl name="keys" type-id="95ec7a47" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="values" type-id="73cc2c2d" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwStringList" size-in-bits="128" is-struct="yes" naming-typedef-id="5927789e" id="1edd8fc7">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="95ec7a47" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwStringListList" size-in-bits="128" is-struct="yes" naming-typedef-id="2c4e96ca" id="10e48aef">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="8ab2b5cf" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwStringStringMap" size-in-bits="192" is-struct="yes" naming-typedef-id="4fbb016b" id="62de9834">
<data-member layout-offset-in-bits="0">
<var-decl name="keys" type-id="95ec7a47" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="values" type-id="95ec7a47" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwTableConfig" size-in-bits="1536" is-struct="yes" id="6bf1adcc">
<data-member layout-offset-in-bits="0">
<var-decl name="num_embeddings" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="embedding_dim" type-id="6bdeefd3" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="name" type-id="568fa082" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="data_type" type-id="3252d407" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="feature_names" type-id="5927789e" />
</data-member>
<data-member layout-offset-in-bits="448">
<var-decl name="weight_init_max" type-id="a0eb0f08" />
</data-member>
<data-member layout-offset-in-bits="512">
<var-decl name="weight_init_min" type-id="a0eb0f08" />
</data-member>
<data-member layout-offset-in-bits="576">
<var-decl name="need_pos" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="608">
<var-decl name="pooling" type-id="d3a88323" />
</data-member>
<data-member layout-offset-in-bits="640">
<var-decl name="spare" type-id="06275b51" />
</data-member>
<data-member layout-offset-in-bits="1408">
<var-decl name="has.weight_init_max" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="1416">
<var-decl name="has.weight_init_min" type-id="c894953d" />
</data-member>
<data-member layout-offset-in-bits="1424">
<var-decl name="has.spare" type-id="48ad04be" />
</data-member>
</class-decl>
<class-decl name="RwTableConfigList" size-in-bits="128" is-struct="yes" naming-typedef-id="2b09fd03" id="a52fcb54">
<data-member layout-offset-in-bits="0">
<var-decl name="items" type-id="eb707e7a" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="length" type-id="8e405c40" />
</data-member>
</class-decl>
<class-decl name="RwTableReport" size-in-bits="448" is-struct="yes" naming-typedef-id="8c99d967" id="818a8158">
<data-member layout-offset-in-bits="0">
<var-decl name="name" type-id="80f4b756" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="n_rows" type-id="bbb9c8d7" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="dim" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="layout" type-id="8718779f" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="n_bytes" type-id="bbb9c8d7" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="largest_error" type-id="a0eb0f08" />
</data-member>
<data-member layout-offset-in-bits="384">
<var-decl name="mean_error" type-id="a0eb0f08" />
</data-member>
</class-decl>
<class-decl name="RwTableSpec" size-in-bits="448" is-struct="yes" naming-typedef-id="e1cd77aa" id="a4f51ca5">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="name" type-id="80f4b756" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="n_rows" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="dim" type-id="fbe68e48" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="layout" type-id="8718779f" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="init_min" type-id="a0eb0f08" />
</data-member>
<data-member layout-offset-in-bits="384">
<var-decl name="init_max" type-id="a0eb0f08" />
</data-member>
</class-decl>
<class-decl name="RwTensorInfo" size-in-bits="256" is-struct="yes" naming-typedef-id="d331b0fe" id="e32a7bc3">
<data-member layout-offset-in-bits="0">
<var-decl name="dtype" type-id="cfd4d3ac" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="n_dims" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="dims" type-id="231bc06f" />
</data-member>
</class-decl>
<class-decl name="RwUuid" size-in-bits="128" is-struct="yes" naming-typedef-id="5442004c" id="151e5d51">
<data-member layout-offset-in-bits="0">
<var-decl name="bytes" type-id="f8ec7633" />
</data-member>
</class-decl>
<class-decl name="_GError" is-struct="yes" id="cea522cb" is-declaration-only="yes" />
<class-decl name="_GPtrArray" is-struct="yes" id="89f38bac" is-declaration-only="yes" />
<class-decl name="_RwDescriptor" size-in-bits="768" is-struct="yes" id="d2f6580c">
<data-member layout-offset-in-bits="0">
<var-decl name="name" type-id="80f4b756" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="kind" type-id="d84fdf5d" />
</data-member>
<data-member layout-offset-in-bits="96">
<var-decl name="flags" type-id="27c12ea0" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="size" type-id="27c12ea0" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="key" type-id="a5b25db4" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="element" type-id="a5b25db4" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="fields" type-id="30507769" />
</data-member>
<data-member layout-offset-in-bits="384">
<var-decl name="n_fields" type-id="27c12ea0" />
</data-member>
<data-member layout-offset-in-bits="448">
<var-decl name="defaults" type-id="eaa32e2f" />
</data-member>
<data-member layout-offset-in-bits="512">
<var-decl name="values" type-id="ecdce3ff" />
</data-member>
<data-member layout-offset-in-bits="576">
<var-decl name="n_values" type-id="27c12ea0" />
</data-member>
<data-member layout-offset-in-bits="640">
<var-decl name="spare" type-id="40125275" />
</data-member>
</class-decl>
<class-decl name="_RwSerializerInterface" size-in-bits="704" is-struct="yes" id="b71e3df8">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="type_name" type-id="80f4b756" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="format" type-id="8d8f6afc" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="config_type" type-id="a5b25db4" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="module_class" type-id="ee7c686d" />
</data-member>
<data-member layout-offset-in-bits="320">
<var-decl name="serialize" type-id="f1936959" />
</data-member>
<data-member layout-offset-in-bits="384">
<var-decl name="deserialize" type-id="fee9d623" />
</data-member>
<data-member layout-offset-in-bits="448">
<var-decl name="spare" type-id="3c03419f" />
</data-member>
</class-decl>
<class-decl name="_RwServiceDescriptor" size-in-bits="384" is-struct="yes" id="b15dafd1">
<data-member layout-offset-in-bits="0">
<var-decl name="name" type-id="80f4b756" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="base" type-id="2c0fd59f" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="methods" type-id="6aec7e67" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="n_methods" type-id="27c12ea0" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="spare" type-id="40125275" />
</data-member>
</class-decl>
<class-decl name="_RwWeightSource" size-in-bits="320" is-struct="yes" id="f6d7b668">
<data-member layout-offset-in-bits="0">
<var-decl name="size" type-id="8e405c40" />
</data-member>
<data-member layout-offset-in-bits="64">
<var-decl name="label" type-id="80f4b756" />
</data-member>
<data-member layout-offset-in-bits="128">
<var-decl name="describe" type-id="d8a14767" />
</data-member>
<data-member layout-offset-in-bits="192">
<var-decl name="read" type-id="0347ff2f" />
</data-member>
<data-member layout-offset-in-bits="256">
<var-decl name="free" type-id="27c3a1e2" />
</data-member>
</class-decl>
<class-decl name="_ThriftProtocol" is-struct="yes" id="871cec49" is-declaration-only="yes" />
<typedef-decl name="DLDataType" type-id="3ab6290d" id="cfd4d3ac" />
<typedef-decl name="DLTensor" type-id="31e5f624" id="75425975" />
<typedef-decl name="GBytes" type-id="4f4bc7d6" id="ab9435a8" />
<typedef-decl name="GDestroyNotify" type-id="b7f9d8e6" id="8520c980" />
<typedef-decl name="GError" type-id="cea522cb" id="cadf50d5" />
<typedef-decl name="GPtrArray" type-id="89f38bac" id="c0afd4f6" />
<typedef-decl name="GQuark" type-id="27c12ea0" id="579b8af9" />
<typedef-decl name="GType" type-id="8e405c40" id="1d1f8f59" />
<typedef-decl name="MPI_Comm" type-id="ede5c707" id="0013bf71" />
<typedef-decl name="RwArena" type-id="1fe7a28c" id="dd2c2ab6" />
<typedef-decl name="RwBadIds" type-id="d7ee5498" id="d3ff5edc" />
<typedef-decl name="RwBinary" type-id="3537ca37" id="a327d0fa" />
<typedef-decl name="RwBlob" type-id="16bf12d5" id="ba210340" />
<typedef-decl name="RwBlobList" type-id="fdc2cff1" id="3a7d1ca8" />
<typedef-decl name="RwBlock" type-id="5d356036" id="4cfa6da8" />
<typedef-decl name="RwBounds" type-id="0672aa8f" id="98a425d2" />
<typedef-decl name="RwCapability" type-id="51718434" id="5949e5c1" />
<typedef-decl name="RwContext" type-id="95d57d08" id="b535e21e" />
<typedef-decl name="RwContextOptions" type-id="fbaee181" id="beaf6570" />
<typedef-decl name="RwDataType" type-id="99cf2b03" id="3252d407" />
<typedef-decl name="RwDescriptor" type-id="d2f6580c" id="753e3de6" />
<typedef-decl name="RwDescriptorFlags" type-id="1079ad8d" id="475ec0c1" />
<typedef-decl name="RwDevice" type-id="497a33f0" id="2dec341d" />
<typedef-decl name="RwDeviceRecord" type-id="5a398bd5" id="730f3794" />
<typedef-decl name="RwDeviceType" type-id="9288d5b1" id="e06dfc95" />
<typedef-decl name="RwDimType" type-id="4fb24883" id="0da6be4f" />
<typedef-decl name="RwDimTypeList" type-id="6ad61068" id="150577b7" />
<typedef-decl name="RwEbcConfig" type-id="55a10d28" id="0678095f" />
<typedef-decl name="RwEmbeddingGroup" type-id="44e20ea2" id="1019a92f" />
<typedef-decl name="RwEmbeddingGroupList" type-id="db0c117e" id="83425057" />
<typedef-decl name="RwEnumValue" type-id="f0e725d4" id="2ea83f3f" />
<typedef-decl name="RwError" type-id="3c25f35b" id="960a3ee7" />
<typedef-decl name="RwExchangeFunc" type-id="cd3d9fd8" id="58f54178" />
<typedef-decl name="RwExpectedIds" type-id="0f49995c" id="7563a4db" />
<typedef-decl name="RwExportOptions" type-id="e32395ea" id="d8040da5" />
<typedef-decl name="RwFeatureDescription" type-id="19e69f5a" id="0be73eaf" />
<typedef-decl name="RwFeatureDescriptionList" type-id="b6fa4d36" id="85b3bdd7" />
<typedef-decl name="RwField" type-id="60f8493a" id="e761a8c9" />
<typedef-decl name="RwFieldFlags" type-id="8deb1614" id="acc968e0" />
<typedef-decl name="RwFpEbcConfig" type-id="0790d6b2" id="25753e81" />
<typedef-decl name="RwGpuInfo" type-id="e1d1b820" id="d877471b" />
<typedef-decl name="RwI64List" type-id="ffa3ca2f" id="9a7eee38" />
<typedef-decl name="RwKeyedJaggedTensor" type-id="037ce676" id="86dacb70" />
<typedef-decl name="RwKeyedTensor" type-id="46884358" id="7dcd0396" />
<typedef-decl name="RwKind" type-id="e90ce979" id="d84fdf5d" />
<typedef-decl name="RwKjtParts" type-id="a78f4111" id="01c49408" />
<typedef-decl name="RwLimits" type-id="bb7a2c6a" id="275fda13" />
<typedef-decl name="RwLoad" type-id="4a6d56d3" id="de5a8d4f" />
<typedef-decl name="RwLookup" type-id="157ca480" id="3cab5901" />
<typedef-decl name="RwModel" type-id="d72897b6" id="428437d4" />
<typedef-decl name="RwModelConfig" type-id="b4e373b0" id="0e01ccf2" />
<typedef-decl name="RwModelDescription" type-id="979661bf" id="6397111e" />
<typedef-decl name="RwModelPart" type-id="3fbd2bc5" id="c0b5a011" />
<typedef-decl name="RwModelShard" type-id="7691bcea" id="1a97e69c" />
<typedef-decl name="RwModule" type-id="378f0599" id="7957dab3" />
<typedef-decl name="RwModuleClass" type-id="f9aa18fa" id="e5311b45" />
<typedef-decl name="RwModuleDescription" type-id="44fe8e8c" id="2e8870e7" />
<typedef-decl name="RwModuleDescriptionList" type-id="ff5c4614" id="54702fcf" />
<typedef-decl name="RwOpenOptions" type-id="acb05480" id="dcafe0ff" />
<typedef-decl name="RwOutputDescription" type-id="9c59bf8b" id="62670f3c" />
<typedef-decl name="RwOutputDescriptionList" type-id="d7b47333" id="a84a6cc4" />
<typedef-decl name="RwPacking" type-id="996bc9a2" id="28692efe" />
<typedef-decl name="RwPeaConfig" type-id="65e06ce2" id="e3e0a251" />
<typedef-decl name="RwPeaTableConfig" type-id="e56e2016" id="0b7ba817" />
<typedef-decl name="RwPeaTableConfigList" type-id="642158c2" id="11b2acbf" />
<typedef-decl name="RwPlanBuilder" type-id="32c5a101" id="81d1c567" />
<typedef-decl name="RwPooling" type-id="3298dfdf" id="d3a88323" />
<typedef-decl name="RwProgressFunc" type-id="455f222d" id="470a698e" />
<typedef-decl name="RwProtocol" type-id="e6b59897" id="c2abba53" />
<typedef-decl name="RwPwConfig" type-id="b8363bb5" id="d0405e50" />
<typedef-decl name="RwPwPeaConfig" type-id="f05c3c91" id="b2fe01ea" />
<typedef-decl name="RwPwcConfig" type-id="9a4b786a" id="a74c983d" />
<typedef-decl name="RwRankDescription" type-id="02f0e222" id="8ad18c99" />
<typedef-decl name="RwRankDescriptionList" type-id="7a149cfe" id="c8c1f605" />
<typedef-decl name="RwRankDescriptions" type-id="c8c1f605" id="71e0d45e" />
<typedef-decl name="RwRegroupConfig" type-id="9d9f1014" id="85b0b143" />
<typedef-decl name="RwRemoteOptions" type-id="e2177a02" id="2998f945" />
<typedef-decl name="RwReplayReport" type-id="a0f1dd37" id="4fa0899a" />
<typedef-decl name="RwRowLayout" type-id="cd97fe03" id="8718779f" />
<typedef-decl name="RwSample" type-id="0466807c" id="c1e96585" />
<typedef-decl name="RwSaveWeightsOptions" type-id="b033ba02" id="202a61ff" />
<typedef-decl name="RwSerializerFormat" type-id="7fd4d6a0" id="8d8f6afc" />
<typedef-decl name="RwSerializerInterface" type-id="b71e3df8" id="0b5baae2" />
<typedef-decl name="RwServer" type-id="f5be3946" id="40ebf5cc" />
<typedef-decl name="RwServerOptions" type-id="54c488f1" id="b37b3db2" />
<typedef-decl name="RwServiceClient" type-id="4a20fedf" id="2d5e6cb9" />
<typedef-decl name="RwServiceDescriptor" type-id="b15dafd1" id="9d0365ff" />
<typedef-decl name="RwServiceMethod" type-id="42d59c10" id="c3232c07" />
<typedef-decl name="RwShape" type-id="2306df4b" id="76f38280" />
<typedef-decl name="RwShapeList" type-id="b77a56f3" id="7b7f7be8" />
<typedef-decl name="RwShapeRole" type-id="8e89ccc4" id="84b50d70" />
<typedef-decl name="RwShard" type-id="360b7a62" id="abef58c1" />
<typedef-decl name="RwShardDescription" type-id="7c5cda94" id="dec9de45" />
<typedef-decl name="RwShardDescriptionList" type-id="f97a29dc" id="7e8a0021" />
<typedef-decl name="RwShardList" type-id="8d13b63e" id="a9dbf3cd" />
<typedef-decl name="RwShardOptions" type-id="abbc0fcc" id="bf7cf9f9" />
<typedef-decl name="RwShardPlan" type-id="9f302749" id="efa6cd8e" />
<typedef-decl name="RwShardRange" type-id="483606cf" id="d77079ae" />
<typedef-decl name="RwShardedContext" type-id="df309961" id="765adecb" />
<typedef-decl name="RwShardedTable" type-id="2d3fbd75" id="56a0b17c" />
<typedef-decl name="RwShardedTableList" type-id="f415c351" id="ce09a504" />
<typedef-decl name="RwSharding" type-id="b7cf3ca3" id="a719cc1f" />
<typedef-decl name="RwString" type-id="04523fdf" id="568fa082" />
<typedef-decl name="RwStringI32Map" type-id="ba504cf3" id="3265bd42" />
<typedef-decl name="RwStringI64Map" type-id="028fa2ae" id="af734d53" />
<typedef-decl name="RwStringList" type-id="1edd8fc7" id="5927789e" />
<typedef-decl name="RwStringListList" type-id="10e48aef" id="2c4e96ca" />
<typedef-decl name="RwStringStringMap" type-id="62de9834" id="4fbb016b" />
<typedef-decl name="RwTableConfig" type-id="6bf1adcc" id="08b40e1b" />
<typedef-decl name="RwTableConfigList" type-id="a52fcb54" id="2b09fd03" />
<typedef-decl name="RwTableReport" type-id="818a8158" id="8c99d967" />
<typedef-decl name="RwTableSpec" type-id="a4f51ca5" id="e1cd77aa" />
<typedef-decl name="RwTensorInfo" type-id="e32a7bc3" id="d331b0fe" />
<typedef-decl name="RwThriftBuffer" type-id="1cada190" id="1a88016e" />
<typedef-decl name="RwUuid" type-id="151e5d51" id="5442004c" />
<typedef-decl name="RwWeight" type-id="b1125ed5" id="74da8513" />
<typedef-decl name="RwWeightKind" type-id="0fcd1045" id="ab0f4fb9" />
<typedef-decl name="RwWeightSource" type-id="f6d7b668" id="029bfa46" />
<typedef-decl name="ThriftProtocol" type-id="871cec49" id="e1df30bb" />
<typedef-decl name="gboolean" type-id="020cdf12" id="b439c6cb" />
<typedef-decl name="gconstpointer" type-id="eaa32e2f" id="f9194281" />
<typedef-decl name="gint" type-id="95e97e5e" id="020cdf12" />
<typedef-decl name="gint16" type-id="95e97e60" id="ffe455fd" />
<typedef-decl name="gint32" type-id="95e97e5e" id="6bdeefd3" />
<typedef-decl name="gint64" type-id="95e97e5f" id="fbe68e48" />
<typedef-decl name="gpointer" type-id="eaa32e2f" id="192c673e" />
<typedef-decl name="gsize" type-id="f0981eeb" id="8e405c40" />
<typedef-decl name="guint" type-id="f0981eed" id="f46be515" />
<typedef-decl name="guint16" type-id="f0981eec" id="bbbc076e" />
<typedef-decl name="guint32" type-id="f0981eed" id="27c12ea0" />
<typedef-decl name="guint64" type-id="f0981eeb" id="bbb9c8d7" />
<typedef-decl name="guint8" type-id="002ac4a6" id="f2d9c5d7" />
<type-decl name="unnamed-enum-underlying-type-32" is-anonymous="yes" size-in-bits="32" alignment-in-bits="32" id="9cac1fee" />
<type-decl name="unsigned char" size-in-bits="8" id="002ac4a6" />
<type-decl name="unsigned int" size-in-bits="32" id="f0981eed" />
<type-decl name="unsigned long int" size-in-bits="64" id="f0981eeb" />
<type-decl name="unsigned short int" size-in-bits="16" id="f0981eec" />
<pointer-type-def type-id="ab9435a8" id="071db145" />
<pointer-type-def type-id="50b23cf6" id="cd3d9fd8" />
<pointer-type-def type-id="4f2b5e08" id="3348b452" />
<pointer-type-def type-id="d4f7794e" id="1526a6e0" />
<pointer-type-def type-id="c2ab8942" id="2db1c1ac" />
<pointer-type-def type-id="ac2adc30" id="7d0c5dc2" />
<pointer-type-def type-id="ce256239" id="9e4e256d" />
<pointer-type-def type-id="5ad645a8" id="e8cbe312" />
<pointer-type-def type-id="2c24ecce" id="7bd98e78" />
<pointer-type-def type-id="ed9adeab" id="ebfa5d87" />
<pointer-type-def type-id="e6136d5b" id="2cecfbf7" />
<pointer-type-def type-id="09212cdb" id="608a0d77" />
<pointer-type-def type-id="a61fdb11" id="03b3d12d" />
<pointer-type-def type-id="7e5df290" id="a8a4e262" />
<pointer-type-def type-id="864fb28c" id="640339a6" />
<pointer-type-def type-id="d9275053" id="4ee144af" />
<pointer-type-def type-id="0c109136" id="de0961c0" />
<pointer-type-def type-id="7eeaf479" id="069d745d" />
<pointer-type-def type-id="9548a3e3" id="060e52ff" />
<pointer-type-def type-id="bb9950da" id="aaf5aedc" />
<pointer-type-def type-id="9b1b3460" id="a8092b5a" />
<pointer-type-def type-id="da5efa45" id="9d6923d1" />
<pointer-type-def type-id="ad897579" id="ab9f24e5" />
<pointer-type-def type-id="5d7f76b7" id="daafc113" />
<pointer-type-def type-id="bb43774d" id="f1936959" />
<pointer-type-def type-id="ca6b9fc9" id="70bae905" />
<pointer-type-def type-id="675bd982" id="dc7a39ec" />
<pointer-type-def type-id="82489f79" id="a4c95f6d" />
<pointer-type-def type-id="86c6beed" id="a42feff9" />
<pointer-type-def type-id="5d9754ec" id="05894cb6" />
<pointer-type-def type-id="4ac28d4c" id="2c38a056" />
<pointer-type-def type-id="ffba009e" id="db95d400" />
<pointer-type-def type-id="a4b4c857" id="1e6d4b8b" />
<pointer-type-def type-id="cadf50d5" id="10974d2e" />
<pointer-type-def type-id="10974d2e" id="222e3d4c" />
<pointer-type-def type-id="c0afd4f6" id="1631c805" />
<pointer-type-def type-id="693966c0" id="6bfe1f8a" />
<pointer-type-def type-id="f43ce75e" id="3d9e8ae8" />
<pointer-type-def type-id="ce968d9e" id="eecc4b90" />
<pointer-type-def type-id="325edcd1" id="afeeaa5d" />
<pointer-type-def type-id="dd2c2ab6" id="3baf70f1" />
<pointer-type-def type-id="87c25f8c" id="0f242546" />
<pointer-type-def type-id="3baf70f1" id="d02ea8c1" />
<pointer-type-def type-id="d3ff5edc" id="4e330745" />
<pointer-type-def type-id="a327d0fa" id="ac83a86f" />
<pointer-type-def type-id="ba210340" id="b34b1a25" />
<pointer-type-def type-id="58e5f97b" id="46f3052f" />
<pointer-type-def type-id="3a7d1ca8" id="f4c4f5d9" />
<pointer-type-def type-id="4cfa6da8" id="d94c418b" />
<pointer-type-def type-id="a5c205e2" id="71c554e4" />
<pointer-type-def type-id="80b844c3" id="61adbdef" />
<pointer-type-def type-id="98a425d2" id="36642c37" />
<pointer-type-def type-id="5deadb85" id="e75a3aa9" />
<pointer-type-def type-id="5949e5c1" id="9f54f092" />
<pointer-type-def type-id="0e3fa62c" id="08d7c17e" />
<pointer-type-def type-id="b535e21e" id="bec3b501" />
<pointer-type-def type-id="cfa805e8" id="835673a2" />
<pointer-type-def type-id="bccfeeb8" id="217a347a" />
<pointer-type-def type-id="bec3b501" id="791632b1" />
<pointer-type-def type-id="beaf6570" id="52cc54b9" />
<pointer-type-def type-id="3252d407" id="edb133b4" />
<pointer-type-def type-id="753e3de6" id="0cd88413" />
<pointer-type-def type-id="475ec0c1" id="f99fb618" />
<pointer-type-def type-id="2dec341d" id="58905a96" />
<pointer-type-def type-id="730f3794" id="a16a87c5" />
<pointer-type-def type-id="94a35573" id="382fba4f" />
<pointer-type-def type-id="e06dfc95" id="5c318f4e" />
<pointer-type-def type-id="0da6be4f" id="776522f6" />
<pointer-type-def type-id="150577b7" id="3ab878de" />
<pointer-type-def type-id="0678095f" id="285351be" />
<pointer-type-def type-id="c82a92f0" id="c05cff4a" />
<pointer-type-def type-id="1019a92f" id="957fe8f0" />
<pointer-type-def type-id="d5a4d812" id="acbb60a4" />
<pointer-type-def type-id="83425057" id="8e9fa474" />
<pointer-type-def type-id="2ea83f3f" id="a736a192" />
<pointer-type-def type-id="960a3ee7" id="7e21066e" />
<pointer-type-def type-id="58f54178" id="a0f0b39d" />
<pointer-type-def type-id="7563a4db" id="1f046aea" />
<pointer-type-def type-id="d8040da5" id="94adeb48" />
<pointer-type-def type-id="0be73eaf" id="2774f748" />
<pointer-type-def type-id="1a0540ea" id="736b064c" />
<pointer-type-def type-id="85b3bdd7" id="c63230ec" />
<pointer-type-def type-id="e761a8c9" id="95b321f8" />
<pointer-type-def type-id="acc968e0" id="5a45fdf5" />
<pointer-type-def type-id="25753e81" id="af4c8b00" />
<pointer-type-def type-id="bec107aa" id="5de82394" />
<pointer-type-def type-id="d877471b" id="70a2fff6" />
<pointer-type-def type-id="9a7eee38" id="36336937" />
<pointer-type-def type-id="86dacb70" id="e6137bc7" />
<pointer-type-def type-id="e19b6bb0" id="850d2f3a" />
<pointer-type-def type-id="04974973" id="5dbd9af7" />
<pointer-type-def type-id="46cbc592" id="2bcf8d5c" />
<pointer-type-def type-id="7239fda7" id="b89cc403" />
<pointer-type-def type-id="f312e7bb" id="7df10f4f" />
<pointer-type-def type-id="1be4fec8" id="e3db7c6a" />
<pointer-type-def type-id="e6137bc7" id="1dac1617" />
<pointer-type-def type-id="7dcd0396" id="e1be4675" />
<pointer-type-def type-id="7ffaceb0" id="4fa6d1fa" />
<pointer-type-def type-id="c4cbaa73" id="1d3233b7" />
<pointer-type-def type-id="830c1692" id="f2520c1c" />
<pointer-type-def type-id="bcf92068" id="8ef67c8a" />
<pointer-type-def type-id="966ccc5d" id="f09aff59" />
<pointer-type-def type-id="f4d2cbc4" id="e2918fe6" />
<pointer-type-def type-id="e1be4675" id="bd88c78d" />
<pointer-type-def type-id="d84fdf5d" id="bf9f05e6" />
<pointer-type-def type-id="01c49408" id="82be43d9" />
<pointer-type-def type-id="275fda13" id="309a5d18" />
<pointer-type-def type-id="de5a8d4f" id="57304aa4" />
<pointer-type-def type-id="3cab5901" id="5dd64876" />
<pointer-type-def type-id="428437d4" id="6690ca5b" />
<pointer-type-def type-id="f7db2874" id="73274316" />
<pointer-type-def type-id="e678d11e" id="29104af0" />
<pointer-type-def type-id="b44e4dd0" id="31c45bc2" />
<pointer-type-def type-id="f7630ad3" id="8da82aef" />
<pointer-type-def type-id="511ebc7a" id="0cee5a4c" />
<pointer-type-def type-id="d7d8a6aa" id="2d0d47ac" />
<pointer-type-def type-id="f39d391f" id="f820cca3" />
<pointer-type-def type-id="6690ca5b" id="e6eeafe3" />
<pointer-type-def type-id="0e01ccf2" id="d5c31de1" />
<pointer-type-def type-id="5e1bb434" id="db41b136" />
<pointer-type-def type-id="0edb3e3b" id="578ed5df" />
<pointer-type-def type-id="e01d97c8" id="ea7b6592" />
<pointer-type-def type-id="d5c31de1" id="4d27e691" />
<pointer-type-def type-id="6397111e" id="6f70a137" />
<pointer-type-def type-id="a054cd59" id="7826c3fd" />
<pointer-type-def type-id="c13ec1a5" id="dc6639a9" />
<pointer-type-def type-id="c0b5a011" id="67303ecc" />
<pointer-type-def type-id="1a97e69c" id="5e1fb315" />
<pointer-type-def type-id="19d2beb0" id="59d6bafa" />
<pointer-type-def type-id="9b8e1bed" id="da593fc9" />
<pointer-type-def type-id="5e1fb315" id="6ae72c2d" />
<pointer-type-def type-id="7957dab3" id="4f67f8c8" />
<pointer-type-def type-id="f1014ee8" id="7fe24332" />
<pointer-type-def type-id="a0217b0e" id="90a08f98" />
<pointer-type-def type-id="62f052b6" id="b5733c40" />
<pointer-type-def type-id="e3af999f" id="fee9d623" />
<pointer-type-def type-id="03db2709" id="35460aed" />
<pointer-type-def type-id="4f67f8c8" id="e2accbc6" />
<pointer-type-def type-id="e5311b45" id="2f0f6778" />
<pointer-type-def type-id="2e8870e7" id="7858352a" />
<pointer-type-def type-id="ab8554e4" id="e1742fa6" />
<pointer-type-def type-id="54702fcf" id="5c49cad2" />
<pointer-type-def type-id="dcafe0ff" id="2ecbbbc6" />
<pointer-type-def type-id="62670f3c" id="d3e508eb" />
<pointer-type-def type-id="ca0c76c9" id="a86ffbed" />
<pointer-type-def type-id="a84a6cc4" id="ef2a67b3" />
<pointer-type-def type-id="28692efe" id="0104e569" />
<pointer-type-def type-id="e3e0a251" id="886c7f30" />
<pointer-type-def type-id="459442d2" id="83771be4" />
<pointer-type-def type-id="0b7ba817" id="441e6dec" />
<pointer-type-def type-id="f33b4bd6" id="262cb430" />
<pointer-type-def type-id="11b2acbf" id="73977db0" />
<pointer-type-def type-id="81d1c567" id="a23eb6f6" />
<pointer-type-def type-id="d3a88323" id="dfab4db2" />
<pointer-type-def type-id="470a698e" id="38b9fbdb" />
<pointer-type-def type-id="c2abba53" id="ebab973c" />
<pointer-type-def type-id="d0405e50" id="d5e38b35" />
<pointer-type-def type-id="9ea32e93" id="2a749f9f" />
<pointer-type-def type-id="b2fe01ea" id="eaaad299" />
<pointer-type-def type-id="97c9d78f" id="13ad7fe3" />
<pointer-type-def type-id="a74c983d" id="fd0a5178" />
<pointer-type-def type-id="6566ee8a" id="6c2fb19c" />
<pointer-type-def type-id="8ad18c99" id="3cd61980" />
<pointer-type-def type-id="92fd470a" id="e1429f14" />
<pointer-type-def type-id="c8c1f605" id="9e2f8b84" />
<pointer-type-def type-id="71e0d45e" id="91e6d5a3" />
<pointer-type-def type-id="034dfaf3" id="bd0df9cf" />
<pointer-type-def type-id="85b0b143" id="8ace9de2" />
<pointer-type-def type-id="14087554" id="372b762e" />
<pointer-type-def type-id="2998f945" id="1649db80" />
<pointer-type-def type-id="4fa0899a" id="1a59d9af" />
<pointer-type-def type-id="8718779f" id="12c1526a" />
<pointer-type-def type-id="c1e96585" id="6b3a31ba" />
<pointer-type-def type-id="202a61ff" id="17b5bb50" />
<pointer-type-def type-id="8d8f6afc" id="f4669ac1" />
<pointer-type-def type-id="0b5baae2" id="4f930af9" />
<pointer-type-def type-id="40ebf5cc" id="ef85cdd1" />
<pointer-type-def type-id="021541c1" id="b1847e05" />
<pointer-type-def type-id="ef85cdd1" id="0aa34221" />
<pointer-type-def type-id="b37b3db2" id="071e2d49" />
<pointer-type-def type-id="2d5e6cb9" id="9a6568c4" />
<pointer-type-def type-id="ce2d135c" id="ae776e1e" />
<pointer-type-def type-id="61a0fa1b" id="f5520cc7" />
<pointer-type-def type-id="9a6568c4" id="fba42eaa" />
<pointer-type-def type-id="9d0365ff" id="a1becfd6" />
<pointer-type-def type-id="c3232c07" id="7073b276" />
<pointer-type-def type-id="76f38280" id="4988236b" />
<pointer-type-def type-id="98f200e1" id="6ae89b6d" />
<pointer-type-def type-id="7b7f7be8" id="7084aa33" />
<pointer-type-def type-id="84b50d70" id="1cbb97d7" />
<pointer-type-def type-id="abef58c1" id="40c82f70" />
<pointer-type-def type-id="6b1a1f82" id="6b690424" />
<pointer-type-def type-id="dec9de45" id="2c994d22" />
<pointer-type-def type-id="7051bb8c" id="a10e1c6e" />
<pointer-type-def type-id="7e8a0021" id="0821602a" />
<pointer-type-def type-id="a9dbf3cd" id="d5c5d2f4" />
<pointer-type-def type-id="bf7cf9f9" id="6e1faeba" />
<pointer-type-def type-id="efa6cd8e" id="00a9a5f1" />
<pointer-type-def type-id="2a769d06" id="a7450db8" />
<pointer-type-def type-id="ef07d1bf" id="35b49c2b" />
<pointer-type-def type-id="d77079ae" id="b9c8d997" />
<pointer-type-def type-id="57cc1245" id="4897ed89" />
<pointer-type-def type-id="765adecb" id="e79e3228" />
<pointer-type-def type-id="7a226e47" id="026804a3" />
<pointer-type-def type-id="e79e3228" id="a008b926" />
<pointer-type-def type-id="56a0b17c" id="d0281c85" />
<pointer-type-def type-id="82c905ab" id="8ac8400f" />
<pointer-type-def type-id="ce09a504" id="23a1fa79" />
<pointer-type-def type-id="a719cc1f" id="787c4004" />
<pointer-type-def type-id="568fa082" id="95ec7a47" />
<pointer-type-def type-id="3265bd42" id="7f65b993" />
<pointer-type-def type-id="af734d53" id="97f13a04" />
<pointer-type-def type-id="5927789e" id="8ab2b5cf" />
<pointer-type-def type-id="2c4e96ca" id="98c1f477" />
<pointer-type-def type-id="4fbb016b" id="9fa58db2" />
<pointer-type-def type-id="08b40e1b" id="eb707e7a" />
<pointer-type-def type-id="d6460914" id="a33b5856" />
<pointer-type-def type-id="2b09fd03" id="8f5ba2e2" />
<pointer-type-def type-id="8c99d967" id="24af9ede" />
<pointer-type-def type-id="e1cd77aa" id="65dc69d5" />
<pointer-type-def type-id="d331b0fe" id="faaa8cf3" />
<pointer-type-def type-id="1a88016e" id="9344fdf7" />
<pointer-type-def type-id="40ce9bc4" id="4a572866" />
<pointer-type-def type-id="9344fdf7" id="b29ba2e7" />
<pointer-type-def type-id="5442004c" id="2b7d1829" />
<pointer-type-def type-id="74da8513" id="4a26ecec" />
<pointer-type-def type-id="ab0f4fb9" id="88b42cbe" />
<pointer-type-def type-id="029bfa46" id="f9465e2b" />
<pointer-type-def type-id="7e2e6e04" id="06a85f2e" />
<pointer-type-def type-id="f9465e2b" id="6ac5fb93" />
<pointer-type-def type-id="e1df30bb" id="3865d3b8" />
<pointer-type-def type-id="468d7240" id="dc261832" />
<pointer-type-def type-id="a84c031d" id="26a90f95" />
<pointer-type-def type-id="15d81d90" id="7d68538a" />
<qualified-type-def type-id="75425975" const="yes" id="c86d0d65" />
<pointer-type-def type-id="c86d0d65" id="d2abf35d" />
<pointer-type-def type-id="395b5ff1" id="4eecb165" />
<pointer-type-def type-id="80bfc04e" id="68797260" />
<pointer-type-def type-id="a8289c83" id="b055268f" />
<qualified-type-def type-id="d2abf35d" const="yes" id="c6a2e832" />
<pointer-type-def type-id="c6a2e832" id="ca735dc8" />
<qualified-type-def type-id="ba210340" const="yes" id="33577ad0" />
<pointer-type-def type-id="33577ad0" id="ccb6978e" />
<qualified-type-def type-id="98a425d2" const="yes" id="870c0ae2" />
<pointer-type-def type-id="870c0ae2" id="5ff4f8d8" />
<pointer-type-def type-id="999fca6e" id="b3147c88" />
<qualified-type-def type-id="5949e5c1" const="yes" id="f8096d71" />
<pointer-type-def type-id="f8096d71" id="d1d72641" />
<qualified-type-def type-id="b535e21e" const="yes" id="91cb7e6e" />
<pointer-type-def type-id="91cb7e6e" id="c757c50c" />
<qualified-type-def type-id="beaf6570" const="yes" id="67c6cdc0" />
<pointer-type-def type-id="67c6cdc0" id="47f6275e" />
<qualified-type-def type-id="753e3de6" const="yes" id="11928bd6" />
<pointer-type-def type-id="11928bd6" id="a5b25db4" />
<qualified-type-def type-id="2dec341d" const="yes" id="5ac11b8d" />
<pointer-type-def type-id="5ac11b8d" id="84fe87e5" />
<pointer-type-def type-id="40b64c65" id="d2770fb9" />
<pointer-type-def type-id="ff12af1d" id="3d5ac6e1" />
<pointer-type-def type-id="5bdbe712" id="870d7bf4" />
<qualified-type-def type-id="730f3794" const="yes" id="7c5bb644" />
<pointer-type-def type-id="7c5bb644" id="32602f2a" />
<qualified-type-def type-id="0678095f" const="yes" id="516c1c0f" />
<pointer-type-def type-id="516c1c0f" id="52304e3f" />
<qualified-type-def type-id="1019a92f" const="yes" id="7427f5df" />
<pointer-type-def type-id="7427f5df" id="cfe830af" />
<qualified-type-def type-id="2ea83f3f" const="yes" id="d0b1c74f" />
<pointer-type-def type-id="d0b1c74f" id="ecdce3ff" />
<qualified-type-def type-id="7563a4db" const="yes" id="bb66264b" />
<pointer-type-def type-id="bb66264b" id="62ce6ab3" />
<qualified-type-def type-id="d8040da5" const="yes" id="77fb2f75" />
<pointer-type-def type-id="77fb2f75" id="3f6b928d" />
<qualified-type-def type-id="0be73eaf" const="yes" id="7e934d1f" />
<pointer-type-def type-id="7e934d1f" id="76e28a6f" />
<qualified-type-def type-id="e761a8c9" const="yes" id="216c30b9" />
<pointer-type-def type-id="216c30b9" id="30507769" />
<qualified-type-def type-id="25753e81" const="yes" id="9b034491" />
<pointer-type-def type-id="9b034491" id="c1253261" />
<qualified-type-def type-id="d877471b" const="yes" id="b6785c8b" />
<pointer-type-def type-id="b6785c8b" id="e079d173" />
<pointer-type-def type-id="ee40c2fb" id="fbc04c3f" />
<qualified-type-def type-id="86dacb70" const="yes" id="c4bdc320" />
<pointer-type-def type-id="c4bdc320" id="c0ba08be" />
<qualified-type-def type-id="c0ba08be" const="yes" id="ebc45231" />
<pointer-type-def type-id="ebc45231" id="410d4081" />
<qualified-type-def type-id="7dcd0396" const="yes" id="de3afdc6" />
<pointer-type-def type-id="de3afdc6" id="c2ddba84" />
<qualified-type-def type-id="c2ddba84" const="yes" id="b4641c4f" />
<pointer-type-def type-id="b4641c4f" id="5e98b2ff" />
<qualified-type-def type-id="01c49408" const="yes" id="76836438" />
<pointer-type-def type-id="76836438" id="a2d68856" />
<qualified-type-def type-id="275fda13" const="yes" id="98be2623" />
<pointer-type-def type-id="98be2623" id="7c55e02b" />
<qualified-type-def type-id="3cab5901" const="yes" id="89988811" />
<pointer-type-def type-id="89988811" id="d61e74e1" />
<qualified-type-def type-id="428437d4" const="yes" id="4fb1de04" />
<pointer-type-def type-id="4fb1de04" id="a300c26a" />
<qualified-type-def type-id="0e01ccf2" const="yes" id="e627c622" />
<pointer-type-def type-id="e627c622" id="589cbe98" />
<pointer-type-def type-id="eecdf6ce" id="41ff9e48" />
<qualified-type-def type-id="6397111e" const="yes" id="6df77eae" />
<pointer-type-def type-id="6df77eae" id="a09c29cc" />
<qualified-type-def type-id="1a97e69c" const="yes" id="e4c40b2c" />
<pointer-type-def type-id="e4c40b2c" id="269d5a72" />
<qualified-type-def type-id="7957dab3" const="yes" id="c3cce3a3" />
<pointer-type-def type-id="c3cce3a3" id="c48a30ab" />
<pointer-type-def type-id="fbcd6065" id="c149e891" />
<qualified-type-def type-id="e5311b45" const="yes" id="a47c2dd5" />
<pointer-type-def type-id="a47c2dd5" id="ee7c686d" />
<qualified-type-def type-id="2e8870e7" const="yes" id="5396a7b7" />
<pointer-type-def type-id="5396a7b7" id="3329dc27" />
<qualified-type-def type-id="dcafe0ff" const="yes" id="18b9ff6f" />
<pointer-type-def type-id="18b9ff6f" id="31ccd99f" />
<qualified-type-def type-id="62670f3c" const="yes" id="23bf430c" />
<pointer-type-def type-id="23bf430c" id="6c16b4d2" />
<qualified-type-def type-id="e3e0a251" const="yes" id="b65a92a1" />
<pointer-type-def type-id="b65a92a1" id="9b94b0d1" />
<qualified-type-def type-id="0b7ba817" const="yes" id="9ce47b27" />
<pointer-type-def type-id="9ce47b27" id="08adb577" />
<qualified-type-def type-id="d0405e50" const="yes" id="877fb1e0" />
<pointer-type-def type-id="877fb1e0" id="1804e0fe" />
<qualified-type-def type-id="b2fe01ea" const="yes" id="e83666fa" />
<pointer-type-def type-id="e83666fa" id="5da3d970" />
<qualified-type-def type-id="a74c983d" const="yes" id="1ea17dad" />
<pointer-type-def type-id="1ea17dad" id="bf389b85" />
<qualified-type-def type-id="8ad18c99" const="yes" id="f6d100e9" />
<pointer-type-def type-id="f6d100e9" id="4e0432f9" />
<qualified-type-def type-id="85b0b143" const="yes" id="02155973" />
<pointer-type-def type-id="02155973" id="a09ba71b" />
<qualified-type-def type-id="2998f945" const="yes" id="482b8715" />
<pointer-type-def type-id="482b8715" id="db85e82d" />
<qualified-type-def type-id="8718779f" const="yes" id="cd60df6f" />
<pointer-type-def type-id="cd60df6f" id="947f799f" />
<qualified-type-def type-id="c1e96585" const="yes" id="6cf4e695" />
<pointer-type-def type-id="6cf4e695" id="44873ead" />
<qualified-type-def type-id="202a61ff" const="yes" id="653b1e0f" />
<pointer-type-def type-id="653b1e0f" id="8110743f" />
<qualified-type-def type-id="0b5baae2" const="yes" id="697a3f52" />
<pointer-type-def type-id="697a3f52" id="8371e9e8" />
<pointer-type-def type-id="243b8000" id="98c5c66a" />
<qualified-type-def type-id="40ebf5cc" const="yes" id="6517ad5c" />
<pointer-type-def type-id="6517ad5c" id="9a4610c2" />
<qualified-type-def type-id="b37b3db2" const="yes" id="29632042" />
<pointer-type-def type-id="29632042" id="8f0c03b8" />
<qualified-type-def type-id="9d0365ff" const="yes" id="fa38936f" />
<pointer-type-def type-id="fa38936f" id="2c0fd59f" />
<qualified-type-def type-id="c3232c07" const="yes" id="e887e477" />
<pointer-type-def type-id="e887e477" id="6aec7e67" />
<qualified-type-def type-id="76f38280" const="yes" id="8363b370" />
<pointer-type-def type-id="8363b370" id="2ff356ae" />
<qualified-type-def type-id="abef58c1" const="yes" id="785f24f1" />
<pointer-type-def type-id="785f24f1" id="58c704c1" />
<qualified-type-def type-id="dec9de45" const="yes" id="6bf58d95" />
<pointer-type-def type-id="6bf58d95" id="b28e23ad" />
<qualified-type-def type-id="bf7cf9f9" const="yes" id="9e10c469" />
<pointer-type-def type-id="9e10c469" id="1764f579" />
<qualified-type-def type-id="efa6cd8e" const="yes" id="5ffc489e" />
<pointer-type-def type-id="5ffc489e" id="ce26735c" />
<qualified-type-def type-id="d77079ae" const="yes" id="c42bf8de" />
<pointer-type-def type-id="c42bf8de" id="c538e81c" />
<qualified-type-def type-id="765adecb" const="yes" id="453450bb" />
<pointer-type-def type-id="453450bb" id="825ad443" />
<qualified-type-def type-id="56a0b17c" const="yes" id="b062cbac" />
<pointer-type-def type-id="b062cbac" id="318663f2" />
<qualified-type-def type-id="a719cc1f" const="yes" id="51b190ef" />
<pointer-type-def type-id="51b190ef" id="5f86e61f" />
<qualified-type-def type-id="4fbb016b" const="yes" id="5203d6fb" />
<pointer-type-def type-id="5203d6fb" id="ed0b2b03" />
<qualified-type-def type-id="08b40e1b" const="yes" id="d7f077ab" />
<pointer-type-def type-id="d7f077ab" id="708c2013" />
<qualified-type-def type-id="8c99d967" const="yes" id="f64fa677" />
<pointer-type-def type-id="f64fa677" id="1c62e467" />
<qualified-type-def type-id="e1cd77aa" const="yes" id="281e10ba" />
<pointer-type-def type-id="281e10ba" id="b75412b0" />
<qualified-type-def type-id="74da8513" const="yes" id="f6137923" />
<pointer-type-def type-id="f6137923" id="69a7892b" />
<pointer-type-def type-id="e618bfe5" id="1dfd8111" />
<pointer-type-def type-id="328726de" id="34a1d960" />
<qualified-type-def type-id="a84c031d" const="yes" id="9b45d938" />
<pointer-type-def type-id="9b45d938" id="80f4b756" />
<pointer-type-def type-id="4d4034ba" id="b2106844" />
<pointer-type-def type-id="0f020989" id="2a6c4afd" />
<pointer-type-def type-id="3a12c7ce" id="7b6e0438" />
<pointer-type-def type-id="7d78add8" id="bfe38c72" />
<pointer-type-def type-id="81408098" id="d162025a" />
<pointer-type-def type-id="f0f2bf56" id="3f8bf200" />
<pointer-type-def type-id="174bd010" id="b4987e7a" />
<pointer-type-def type-id="45196641" id="c5ff5ca5" />
<pointer-type-def type-id="6107559a" id="0e932abc" />
<pointer-type-def type-id="53ef3369" id="02fbd7bd" />
<qualified-type-def type-id="80f4b756" const="yes" id="b99c00c9" />
<pointer-type-def type-id="b99c00c9" id="13956559" />
<qualified-type-def type-id="13956559" const="yes" id="aa70b876" />
<pointer-type-def type-id="aa70b876" id="ab7238d4" />
<qualified-type-def type-id="8e405c40" const="yes" id="208feaf0" />
<pointer-type-def type-id="208feaf0" id="1c8eb52e" />
<qualified-type-def type-id="bbb9c8d7" const="yes" id="aef6de47" />
<pointer-type-def type-id="aef6de47" id="dba02597" />
<qualified-type-def type-id="f2d9c5d7" const="yes" id="b2c78087" />
<pointer-type-def type-id="b2c78087" id="1d0f9057" />
<pointer-type-def type-id="a6c45d85" id="361f7a7d" />
<pointer-type-def type-id="b439c6cb" id="eeaec2ec" />
<pointer-type-def type-id="6bdeefd3" id="8f8d4a60" />
<pointer-type-def type-id="fbe68e48" id="73cc2c2d" />
<pointer-type-def type-id="8e405c40" id="61c923d7" />
<pointer-type-def type-id="7f6f351f" id="ede5c707" />
<pointer-type-def type-id="ae2eaa42" id="0838a534" />
<pointer-type-def type-id="ae2eaa43" id="0838a535" />
<pointer-type-def type-id="8d2ccc94" id="52a3cc66" />
<pointer-type-def type-id="1db5e9d7" id="121e3aab" />
<pointer-type-def type-id="9076df61" id="55c64f85" />
<pointer-type-def type-id="8ed5f59f" id="c78729bb" />
<pointer-type-def type-id="d5f41612" id="06101fb4" />
<pointer-type-def type-id="bb033754" id="e0e06bfe" />
<pointer-type-def type-id="f242960e" id="8ed9cb40" />
<pointer-type-def type-id="cb13924d" id="bba6a189" />
<pointer-type-def type-id="fd79f4ab" id="a5587f67" />
<pointer-type-def type-id="c34ddd48" id="6376a522" />
<pointer-type-def type-id="26974fef" id="c61ee06b" />
<pointer-type-def type-id="941c819a" id="1b8d603c" />
<pointer-type-def type-id="c58fa708" id="b34d9d6a" />
<pointer-type-def type-id="7dd7c49c" id="5de05f9e" />
<pointer-type-def type-id="a98e16bb" id="6ed6366f" />
<pointer-type-def type-id="7b484b22" id="13f7ffbc" />
<pointer-type-def type-id="8310620b" id="d8a14767" />
<pointer-type-def type-id="343ef3bb" id="0347ff2f" />
<pointer-type-def type-id="81eae332" id="a52296bc" />
<pointer-type-def type-id="1afdd39e" id="796eae68" />
<pointer-type-def type-id="1d39b73a" id="e574b1ec" />
<pointer-type-def type-id="25c54056" id="73790918" />
<pointer-type-def type-id="93bc5cfb" id="c66b937f" />
<pointer-type-def type-id="1a5ac872" id="689832dc" />
<pointer-type-def type-id="e31c3b00" id="90a692ca" />
<pointer-type-def type-id="79c5a357" id="6bba9443" />
<pointer-type-def type-id="4563934d" id="807e5f79" />
<pointer-type-def type-id="550308e0" id="e05a889a" />
<pointer-type-def type-id="990187bc" id="18beed06" />
<pointer-type-def type-id="cbca9019" id="c5931af5" />
<pointer-type-def type-id="4a8cdcc8" id="2ac8f292" />
<pointer-type-def type-id="61c72f46" id="a3a9fc88" />
<pointer-type-def type-id="c2b244b6" id="2ed10738" />
<pointer-type-def type-id="c719134c" id="43297196" />
<pointer-type-def type-id="b39e1d37" id="997b8b23" />
<pointer-type-def type-id="cf684089" id="44911f3d" />
<pointer-type-def type-id="57b303e0" id="59fc3632" />
<pointer-type-def type-id="fb0b9ab6" id="2df80068" />
<pointer-type-def type-id="5113b296" id="70487b28" />
<pointer-type-def type-id="de6add74" id="52820036" />
<pointer-type-def type-id="956515ad" id="517c25a1" />
<pointer-type-def type-id="3315d507" id="befe4083" />
<pointer-type-def type-id="12cf478b" id="acf07287" />
<pointer-type-def type-id="a2f8b74a" id="ef429b3c" />
<pointer-type-def type-id="c36016b9" id="455f222d" />
<pointer-type-def type-id="a99bf88b" id="9069fbc7" />
<pointer-type-def type-id="24b58579" id="1ac4f93d" />
<pointer-type-def type-id="a9c7aea1" id="0a804a3d" />
<pointer-type-def type-id="3928bc9e" id="d3ab1198" />
<pointer-type-def type-id="c077e500" id="8290579a" />
<pointer-type-def type-id="bb08b9e1" id="c5048265" />
<pointer-type-def type-id="c4ef0618" id="c56936ba" />
<pointer-type-def type-id="143e555f" id="11e10823" />
<pointer-type-def type-id="2cf3c20d" id="fc2b25d1" />
<pointer-type-def type-id="441de8d5" id="e87aa4c1" />
<pointer-type-def type-id="448491bf" id="5b6e36fb" />
<pointer-type-def type-id="55d8f31f" id="9f427883" />
<pointer-type-def type-id="55c9eacd" id="13972e39" />
<pointer-type-def type-id="16dfd748" id="881b94fa" />
<pointer-type-def type-id="9f384004" id="d2fd9c5e" />
<pointer-type-def type-id="7bac8a15" id="23dc42e1" />
<pointer-type-def type-id="59e8f240" id="6e85bf92" />
<pointer-type-def type-id="d76695ae" id="d130b108" />
<pointer-type-def type-id="b57b4ab6" id="8539a638" />
<pointer-type-def type-id="e0ecbfea" id="a2b15514" />
<pointer-type-def type-id="cda923ac" id="880ad066" />
<pointer-type-def type-id="f88b5d33" id="951774df" />
<pointer-type-def type-id="422b61fa" id="89e45ed4" />
<pointer-type-def type-id="e5489aca" id="a39cccbc" />
<pointer-type-def type-id="3a82a59e" id="8445ca08" />
<pointer-type-def type-id="4f20bd9f" id="b89fed83" />
<pointer-type-def type-id="7a6ba62d" id="c7655a39" />
<pointer-type-def type-id="1e0d2e09" id="f0b6a4fd" />
<pointer-type-def type-id="2e3c9231" id="bee2010d" />
<pointer-type-def type-id="4fd349d0" id="87dd2b42" />
<pointer-type-def type-id="02a4c5e0" id="b7ff477a" />
<pointer-type-def type-id="513ca2be" id="72b79580" />
<pointer-type-def type-id="51717626" id="f4e28310" />
<pointer-type-def type-id="920e56d8" id="9fe5c64a" />
<pointer-type-def type-id="5d9a62a8" id="85daedc2" />
<pointer-type-def type-id="24c73a76" id="862c7308" />
<pointer-type-def type-id="1c9e65fe" id="6d8c0c38" />
<pointer-type-def type-id="51b6c92c" id="9fdc7ba6" />
<pointer-type-def type-id="7ca74b3a" id="2e553734" />
<pointer-type-def type-id="3658ca8a" id="2141d09c" />
<pointer-type-def type-id="403c4181" id="211d9615" />
<pointer-type-def type-id="46d3d633" id="19659227" />
<pointer-type-def type-id="b428e6f7" id="0684e3eb" />
<pointer-type-def type-id="fd600934" id="deaa2ea6" />
<pointer-type-def type-id="cbd8ff8d" id="0af9dd29" />
<pointer-type-def type-id="a99499e1" id="a10ae495" />
<pointer-type-def type-id="cb933356" id="ed6d8298" />
<pointer-type-def type-id="c8236bf6" id="1088d530" />
<pointer-type-def type-id="0d5bc04e" id="c01f93a8" />
<pointer-type-def type-id="f914e705" id="a2024981" />
<pointer-type-def type-id="3f51b411" id="8c6c1d8d" />
<pointer-type-def type-id="bb599c9b" id="a211f76f" />
<pointer-type-def type-id="f7adefda" id="7c344d0c" />
<pointer-type-def type-id="c1ce572a" id="e00f8254" />
<pointer-type-def type-id="85240a8d" id="d0625ee9" />
<pointer-type-def type-id="dbb56d47" id="07eb37f3" />
<pointer-type-def type-id="1b9a31c0" id="0a2ace32" />
<pointer-type-def type-id="ff3d89c1" id="741f3205" />
<pointer-type-def type-id="10528c37" id="fbfcfb7b" />
<pointer-type-def type-id="9273d2d2" id="740b7c2c" />
<pointer-type-def type-id="00661238" id="3c282b4a" />
<pointer-type-def type-id="8732bea9" id="568ad40d" />
<pointer-type-def type-id="f4da909b" id="1cadb83f" />
<pointer-type-def type-id="e1ac248a" id="572542f4" />
<pointer-type-def type-id="7fe5f927" id="352c252b" />
<pointer-type-def type-id="c2bdef5c" id="53beb826" />
<pointer-type-def type-id="eca43078" id="27c3a1e2" />
<pointer-type-def type-id="577f94c8" id="4fcc6a1a" />
<pointer-type-def type-id="5c287c02" id="944ed004" />
<pointer-type-def type-id="c5c76c9c" id="b7f9d8e6" />
<pointer-type-def type-id="48b5725f" id="eaa32e2f" />
<class-decl name="_GBytes" is-struct="yes" id="4f4bc7d6" is-declaration-only="yes" />
<class-decl name="_RwArena" is-struct="yes" is-declaration-only="yes" id="1fe7a28c" />
<class-decl name="_RwBlock" is-struct="yes" is-declaration-only="yes" id="5d356036" />
<class-decl name="_RwContext" is-struct="yes" is-declaration-only="yes" id="95d57d08" />
<class-decl name="_RwKeyedJaggedTensor" is-struct="yes" is-declaration-only="yes" id="037ce676" />
<class-decl name="_RwKeyedTensor" is-struct="yes" is-declaration-only="yes" id="46884358" />
<class-decl name="_RwModel" is-struct="yes" is-declaration-only="yes" id="d72897b6" />
<class-decl name="_RwModelConfig" is-struct="yes" is-declaration-only="yes" id="b4e373b0" />
<class-decl name="_RwModelShard" is-struct="yes" is-declaration-only="yes" id="7691bcea" />
<class-decl name="_RwModule" is-struct="yes" is-declaration-only="yes" id="378f0599" />
<class-decl name="_RwPlanBuilder" is-struct="yes" is-declaration-only="yes" id="32c5a101" />
<class-decl name="_RwServer" is-struct="yes" is-declaration-only="yes" id="f5be3946" />
<class-decl name="_RwServiceClient" is-struct="yes" is-declaration-only="yes" id="4a20fedf" />
<class-decl name="_RwShardedContext" is-struct="yes" is-declaration-only="yes" id="df309961" />
<class-decl name="_RwThriftBuffer" is-struct="yes" is-declaration-only="yes" id="1cada190" />
<class-decl name="_RwWeight" is-struct="yes" is-declaration-only="yes" id="b1125ed5" />
<class-decl name="ompi_communicator_t" is-struct="yes" id="7f6f351f" is-declaration-only="yes" />
<type-decl name="void" id="48b5725f" />
<var-decl name="header_description_rw_h" type-id="95e97e5e" elf-symbol-id="header_description_rw_h" />
<var-decl name="header_device_rw_h" type-id="95e97e5e" elf-symbol-id="header_device_rw_h" />
<var-decl name="header_modules_rw_h" type-id="95e97e5e" elf-symbol-id="header_modules_rw_h" />
<var-decl name="header_recwire_h" type-id="95e97e5e" elf-symbol-id="header_recwire_h" />
<var-decl name="header_rw_archive_h" type-id="95e97e5e" elf-symbol-id="header_rw_archive_h" />
<var-decl name="header_rw_arena_h" type-id="95e97e5e" elf-symbol-id="header_rw_arena_h" />
<var-decl name="header_rw_codec_h" type-id="95e97e5e" elf-symbol-id="header_rw_codec_h" />
<var-decl name="header_rw_context_h" type-id="95e97e5e" elf-symbol-id="header_rw_context_h" />
<var-decl name="header_rw_descriptor_h" type-id="95e97e5e" elf-symbol-id="header_rw_descriptor_h" />
<var-decl name="header_rw_device_h" type-id="95e97e5e" elf-symbol-id="header_rw_device_h" />
<var-decl name="header_rw_error_h" type-id="95e97e5e" elf-symbol-id="header_rw_error_h" />
<var-decl name="header_rw_keyed_tensor_h" type-id="95e97e5e" elf-symbol-id="header_rw_keyed_tensor_h" />
<var-decl name="header_rw_kjt_h" type-id="95e97e5e" elf-symbol-id="header_rw_kjt_h" />
<var-decl name="header_rw_model_config_h" type-id="95e97e5e" elf-symbol-id="header_rw_model_config_h" />
<var-decl name="header_rw_model_h" type-id="95e97e5e" elf-symbol-id="header_rw_model_h" />
<var-decl name="header_rw_module_h" type-id="95e97e5e" elf-symbol-id="header_rw_module_h" />
<var-decl name="header_rw_mpi_h" type-id="95e97e5e" elf-symbol-id="header_rw_mpi_h" />
<var-decl name="header_rw_permute_h" type-id="95e97e5e" elf-symbol-id="header_rw_permute_h" />
<var-decl name="header_rw_plan_h" type-id="95e97e5e" elf-symbol-id="header_rw_plan_h" />
<var-decl name="header_rw_remote_h" type-id="95e97e5e" elf-symbol-id="header_rw_remote_h" />
<var-decl name="header_rw_serializer_h" type-id="95e97e5e" elf-symbol-id="header_rw_serializer_h" />
<var-decl name="header_rw_server_h" type-id="95e97e5e" elf-symbol-id="header_rw_server_h" />
<var-decl name="header_rw_service_h" type-id="95e97e5e" elf-symbol-id="header_rw_service_h" />
<var-decl name="header_rw_shard_h" type-id="95e97e5e" elf-symbol-id="header_rw_shard_h" />
<var-decl name="header_rw_sharded_context_h" type-id="95e97e5e" elf-symbol-id="header_rw_sharded_context_h" />
<var-decl name="header_rw_tensor_h" type-id="95e97e5e" elf-symbol-id="header_rw_tensor_h" />
<var-decl name="header_rw_thrift_bridge_h" type-id="95e97e5e" elf-symbol-id="header_rw_thrift_bridge_h" />
<var-decl name="header_rw_thrift_buffer_h" type-id="95e97e5e" elf-symbol-id="header_rw_thrift_buffer_h" />
<var-decl name="header_rw_thrift_protocol_h" type-id="95e97e5e" elf-symbol-id="header_rw_thrift_protocol_h" />
<var-decl name="header_rw_version_h" type-id="95e97e5e" elf-symbol-id="header_rw_version_h" />
<var-decl name="header_rw_weight_source_h" type-id="95e97e5e" elf-symbol-id="header_rw_weight_source_h" />
<var-decl name="header_rw_weight_h" type-id="95e97e5e" elf-symbol-id="header_rw_weight_h" />
<var-decl name="header_shapes_rw_h" type-id="95e97e5e" elf-symbol-id="header_shapes_rw_h" />
<var-decl name="header_sharding_rw_h" type-id="95e97e5e" elf-symbol-id="header_sharding_rw_h" />
<var-decl name="header_thrift_h" type-id="95e97e5e" elf-symbol-id="header_thrift_h" />
<var-decl name="header_weights_rw_h" type-id="95e97e5e" elf-symbol-id="header_weights_rw_h" />
<var-decl name="header_wire_h" type-id="95e97e5e" elf-symbol-id="header_wire_h" />
<var-decl name="rw_arena_alloc__librecwire_wire_so_1_RECWIRE_1_0" type-id="1ac4f93d" elf-symbol-id="rw_arena_alloc__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_arena_free__librecwire_wire_so_1_RECWIRE_1_0" type-id="d130b108" elf-symbol-id="rw_arena_free__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_arena_new__librecwire_wire_so_1_RECWIRE_1_0" type-id="0f242546" elf-symbol-id="rw_arena_new__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_arena_reset__librecwire_wire_so_1_RECWIRE_1_0" type-id="d130b108" elf-symbol-id="rw_arena_reset__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_binary_descriptor__librecwire_wire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_binary_descriptor__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_blob_decode__librecwire_so_1_RECWIRE_1_0" type-id="46f3052f" elf-symbol-id="rw_blob_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_blob_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_blob_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_blob_encode__librecwire_so_1_RECWIRE_1_0" type-id="2db1c1ac" elf-symbol-id="rw_blob_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_blob_init__librecwire_so_1_RECWIRE_1_0" type-id="a2b15514" elf-symbol-id="rw_blob_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_bool_descriptor__librecwire_wire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_bool_descriptor__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_bounds_decode__librecwire_so_1_RECWIRE_1_0" type-id="e75a3aa9" elf-symbol-id="rw_bounds_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_bounds_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_bounds_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_bounds_encode__librecwire_so_1_RECWIRE_1_0" type-id="7d0c5dc2" elf-symbol-id="rw_bounds_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_bounds_init__librecwire_so_1_RECWIRE_1_0" type-id="880ad066" elf-symbol-id="rw_bounds_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_capability_decode__librecwire_so_1_RECWIRE_1_0" type-id="08d7c17e" elf-symbol-id="rw_capability_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_capability_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_capability_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_capability_encode__librecwire_so_1_RECWIRE_1_0" type-id="9e4e256d" elf-symbol-id="rw_capability_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_capability_init__librecwire_so_1_RECWIRE_1_0" type-id="951774df" elf-symbol-id="rw_capability_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_context_forward__librecwire_so_1_RECWIRE_1_0" type-id="55c64f85" elf-symbol-id="rw_context_forward__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_context_forward_on_stream__librecwire_so_1_RECWIRE_1_0" type-id="c78729bb" elf-symbol-id="rw_context_forward_on_stream__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_context_get_kernel_name__librecwire_so_1_RECWIRE_1_0" type-id="b2106844" elf-symbol-id="rw_context_get_kernel_name__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_context_get_n_bad_ids__librecwire_so_1_RECWIRE_1_0" type-id="23dc42e1" elf-symbol-id="rw_context_get_n_bad_ids__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_context_get_n_truncated_bags__librecwire_so_1_RECWIRE_1_0" type-id="23dc42e1" elf-symbol-id="rw_context_get_n_truncated_bags__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_context_new__librecwire_so_1_RECWIRE_1_0" type-id="217a347a" elf-symbol-id="rw_context_new__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_context_ref__librecwire_so_1_RECWIRE_1_0" type-id="835673a2" elf-symbol-id="rw_context_ref__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_context_run__librecwire_so_1_RECWIRE_1_0" type-id="3d9e8ae8" elf-symbol-id="rw_context_run__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_context_unref__librecwire_so_1_RECWIRE_1_0" type-id="89e45ed4" elf-symbol-id="rw_context_unref__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_context_wait__librecwire_so_1_RECWIRE_1_0" type-id="06101fb4" elf-symbol-id="rw_context_wait__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_copy__librecwire_wire_so_1_RECWIRE_1_0" type-id="d3ab1198" elf-symbol-id="rw_copy__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_data_type_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_data_type_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_decode__librecwire_wire_so_1_RECWIRE_1_0" type-id="8290579a" elf-symbol-id="rw_decode__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_deserialize__librecwire_so_1_RECWIRE_1_0" type-id="7fe24332" elf-symbol-id="rw_deserialize__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_device_cpu__librecwire_so_1_RECWIRE_1_0" type-id="84fe87e5" elf-symbol-id="rw_device_cpu__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_device_meta__librecwire_so_1_RECWIRE_1_0" type-id="84fe87e5" elf-symbol-id="rw_device_meta__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_device_parse__librecwire_so_1_RECWIRE_1_0" type-id="52820036" elf-symbol-id="rw_device_parse__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_device_record_decode__librecwire_so_1_RECWIRE_1_0" type-id="382fba4f" elf-symbol-id="rw_device_record_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_device_record_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_device_record_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_device_record_encode__librecwire_so_1_RECWIRE_1_0" type-id="7bd98e78" elf-symbol-id="rw_device_record_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_device_record_init__librecwire_so_1_RECWIRE_1_0" type-id="8445ca08" elf-symbol-id="rw_device_record_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_device_to_string__librecwire_so_1_RECWIRE_1_0" type-id="7d68538a" elf-symbol-id="rw_device_to_string__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_device_type_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_device_type_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_dim_type_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_dim_type_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_double_descriptor__librecwire_wire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_double_descriptor__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_ebc_config_decode__librecwire_so_1_RECWIRE_1_0" type-id="c05cff4a" elf-symbol-id="rw_ebc_config_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_ebc_config_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_ebc_config_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_ebc_config_encode__librecwire_so_1_RECWIRE_1_0" type-id="ebfa5d87" elf-symbol-id="rw_ebc_config_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_ebc_config_init__librecwire_so_1_RECWIRE_1_0" type-id="b89fed83" elf-symbol-id="rw_ebc_config_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_ebc_json_serializer__librecwire_so_1_RECWIRE_1_0" type-id="8371e9e8" elf-symbol-id="rw_ebc_json_serializer__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_ebc_thrift_serializer__librecwire_so_1_RECWIRE_1_0" type-id="8371e9e8" elf-symbol-id="rw_ebc_thrift_serializer__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_embedded_descriptor__librecwire_wire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_embedded_descriptor__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_embedding_group_decode__librecwire_so_1_RECWIRE_1_0" type-id="acbb60a4" elf-symbol-id="rw_embedding_group_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_embedding_group_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_embedding_group_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_embedding_group_encode__librecwire_so_1_RECWIRE_1_0" type-id="2cecfbf7" elf-symbol-id="rw_embedding_group_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_embedding_group_init__librecwire_so_1_RECWIRE_1_0" type-id="c7655a39" elf-symbol-id="rw_embedding_group_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_encode__librecwire_wire_so_1_RECWIRE_1_0" type-id="e8cbe312" elf-symbol-id="rw_encode__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_enum_get_name__librecwire_wire_so_1_RECWIRE_1_0" type-id="2a6c4afd" elf-symbol-id="rw_enum_get_name__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_enum_parse__librecwire_wire_so_1_RECWIRE_1_0" type-id="c66b937f" elf-symbol-id="rw_enum_parse__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_error_quark__librecwire_wire_so_1_RECWIRE_1_0" type-id="0838a534" elf-symbol-id="rw_error_quark__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_feature_description_decode__librecwire_so_1_RECWIRE_1_0" type-id="736b064c" elf-symbol-id="rw_feature_description_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_feature_description_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_feature_description_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_feature_description_encode__librecwire_so_1_RECWIRE_1_0" type-id="608a0d77" elf-symbol-id="rw_feature_description_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_feature_description_init__librecwire_so_1_RECWIRE_1_0" type-id="f0b6a4fd" elf-symbol-id="rw_feature_description_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_fp_ebc_config_decode__librecwire_so_1_RECWIRE_1_0" type-id="5de82394" elf-symbol-id="rw_fp_ebc_config_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_fp_ebc_config_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_fp_ebc_config_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_fp_ebc_config_encode__librecwire_so_1_RECWIRE_1_0" type-id="03b3d12d" elf-symbol-id="rw_fp_ebc_config_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_fp_ebc_config_init__librecwire_so_1_RECWIRE_1_0" type-id="bee2010d" elf-symbol-id="rw_fp_ebc_config_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_fp_ebc_json_serializer__librecwire_so_1_RECWIRE_1_0" type-id="8371e9e8" elf-symbol-id="rw_fp_ebc_json_serializer__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_fp_ebc_thrift_serializer__librecwire_so_1_RECWIRE_1_0" type-id="8371e9e8" elf-symbol-id="rw_fp_ebc_thrift_serializer__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_get_gpu_info__librecwire_so_1_RECWIRE_1_0" type-id="fbc04c3f" elf-symbol-id="rw_get_gpu_info__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_get_n_gpus__librecwire_so_1_RECWIRE_1_0" type-id="c5048265" elf-symbol-id="rw_get_n_gpus__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_i16_descriptor__librecwire_wire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_i16_descriptor__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_i32_descriptor__librecwire_wire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_i32_descriptor__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_i64_descriptor__librecwire_wire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_i64_descriptor__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_i8_descriptor__librecwire_wire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_i8_descriptor__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_is_model_file__librecwire_so_1_RECWIRE_1_0" type-id="70487b28" elf-symbol-id="rw_is_model_file__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_keyed_tensor_get_key__librecwire_so_1_RECWIRE_1_0" type-id="bfe38c72" elf-symbol-id="rw_keyed_tensor_get_key__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_keyed_tensor_get_length__librecwire_so_1_RECWIRE_1_0" type-id="5b6e36fb" elf-symbol-id="rw_keyed_tensor_get_length__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_keyed_tensor_get_n_keys__librecwire_so_1_RECWIRE_1_0" type-id="e87aa4c1" elf-symbol-id="rw_keyed_tensor_get_n_keys__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_keyed_tensor_get_offset__librecwire_so_1_RECWIRE_1_0" type-id="5b6e36fb" elf-symbol-id="rw_keyed_tensor_get_offset__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_keyed_tensor_get_values__librecwire_so_1_RECWIRE_1_0" type-id="b055268f" elf-symbol-id="rw_keyed_tensor_get_values__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_keyed_tensor_new__librecwire_so_1_RECWIRE_1_0" type-id="f09aff59" elf-symbol-id="rw_keyed_tensor_new__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_keyed_tensor_new_empty__librecwire_so_1_RECWIRE_1_0" type-id="e2918fe6" elf-symbol-id="rw_keyed_tensor_new_empty__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_keyed_tensor_ref__librecwire_so_1_RECWIRE_1_0" type-id="4fa6d1fa" elf-symbol-id="rw_keyed_tensor_ref__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_keyed_tensor_to_device__librecwire_so_1_RECWIRE_1_0" type-id="1d3233b7" elf-symbol-id="rw_keyed_tensor_to_device__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_keyed_tensor_unref__librecwire_so_1_RECWIRE_1_0" type-id="72b79580" elf-symbol-id="rw_keyed_tensor_unref__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_keyed_tensor_view_key__librecwire_so_1_RECWIRE_1_0" type-id="f2520c1c" elf-symbol-id="rw_keyed_tensor_view_key__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_concat__librecwire_so_1_RECWIRE_1_0" type-id="b89cc403" elf-symbol-id="rw_kjt_concat__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_find_key__librecwire_so_1_RECWIRE_1_0" type-id="6bba9443" elf-symbol-id="rw_kjt_find_key__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_get_batch_size__librecwire_so_1_RECWIRE_1_0" type-id="807e5f79" elf-symbol-id="rw_kjt_get_batch_size__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_get_inverse_indices__librecwire_so_1_RECWIRE_1_0" type-id="4eecb165" elf-symbol-id="rw_kjt_get_inverse_indices__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_get_inverse_key__librecwire_so_1_RECWIRE_1_0" type-id="7b6e0438" elf-symbol-id="rw_kjt_get_inverse_key__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_get_key__librecwire_so_1_RECWIRE_1_0" type-id="7b6e0438" elf-symbol-id="rw_kjt_get_key__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_get_lengths__librecwire_so_1_RECWIRE_1_0" type-id="68797260" elf-symbol-id="rw_kjt_get_lengths__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_get_n_inverse_keys__librecwire_so_1_RECWIRE_1_0" type-id="11e10823" elf-symbol-id="rw_kjt_get_n_inverse_keys__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_get_n_keys__librecwire_so_1_RECWIRE_1_0" type-id="11e10823" elf-symbol-id="rw_kjt_get_n_keys__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_get_offsets__librecwire_so_1_RECWIRE_1_0" type-id="68797260" elf-symbol-id="rw_kjt_get_offsets__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_get_stride__librecwire_so_1_RECWIRE_1_0" type-id="fc2b25d1" elf-symbol-id="rw_kjt_get_stride__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_get_values__librecwire_so_1_RECWIRE_1_0" type-id="4eecb165" elf-symbol-id="rw_kjt_get_values__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_get_weights__librecwire_so_1_RECWIRE_1_0" type-id="4eecb165" elf-symbol-id="rw_kjt_get_weights__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_has_variable_stride__librecwire_so_1_RECWIRE_1_0" type-id="90a692ca" elf-symbol-id="rw_kjt_has_variable_stride__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_new__librecwire_so_1_RECWIRE_1_0" type-id="e3db7c6a" elf-symbol-id="rw_kjt_new__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_parse_batches__librecwire_so_1_RECWIRE_1_0" type-id="6bfe1f8a" elf-symbol-id="rw_kjt_parse_batches__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_permute__librecwire_so_1_RECWIRE_1_0" type-id="7df10f4f" elf-symbol-id="rw_kjt_permute__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_ref__librecwire_so_1_RECWIRE_1_0" type-id="850d2f3a" elf-symbol-id="rw_kjt_ref__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_split__librecwire_so_1_RECWIRE_1_0" type-id="eecc4b90" elf-symbol-id="rw_kjt_split__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_to_device__librecwire_so_1_RECWIRE_1_0" type-id="5dbd9af7" elf-symbol-id="rw_kjt_to_device__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_unref__librecwire_so_1_RECWIRE_1_0" type-id="87dd2b42" elf-symbol-id="rw_kjt_unref__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_kjt_view_key__librecwire_so_1_RECWIRE_1_0" type-id="2bcf8d5c" elf-symbol-id="rw_kjt_view_key__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_config_add_module__librecwire_so_1_RECWIRE_1_0" type-id="8ed9cb40" elf-symbol-id="rw_model_config_add_module__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_config_get_module__librecwire_so_1_RECWIRE_1_0" type-id="b5733c40" elf-symbol-id="rw_model_config_get_module__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_config_get_n_modules__librecwire_so_1_RECWIRE_1_0" type-id="13972e39" elf-symbol-id="rw_model_config_get_n_modules__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_config_get_path__librecwire_so_1_RECWIRE_1_0" type-id="b4987e7a" elf-symbol-id="rw_model_config_get_path__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_config_new__librecwire_so_1_RECWIRE_1_0" type-id="db41b136" elf-symbol-id="rw_model_config_new__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_config_parse__librecwire_so_1_RECWIRE_1_0" type-id="578ed5df" elf-symbol-id="rw_model_config_parse__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_config_ref__librecwire_so_1_RECWIRE_1_0" type-id="ea7b6592" elf-symbol-id="rw_model_config_ref__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_config_save__librecwire_so_1_RECWIRE_1_0" type-id="43297196" elf-symbol-id="rw_model_config_save__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_config_serialize__librecwire_so_1_RECWIRE_1_0" type-id="a8a4e262" elf-symbol-id="rw_model_config_serialize__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_config_set_inputs__librecwire_so_1_RECWIRE_1_0" type-id="bba6a189" elf-symbol-id="rw_model_config_set_inputs__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_config_unref__librecwire_so_1_RECWIRE_1_0" type-id="862c7308" elf-symbol-id="rw_model_config_unref__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_describe__librecwire_so_1_RECWIRE_1_0" type-id="7826c3fd" elf-symbol-id="rw_model_describe__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_describe_shards__librecwire_so_1_RECWIRE_1_0" type-id="bd0df9cf" elf-symbol-id="rw_model_describe_shards__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_description_decode__librecwire_so_1_RECWIRE_1_0" type-id="dc6639a9" elf-symbol-id="rw_model_description_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_description_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_model_description_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_description_encode__librecwire_so_1_RECWIRE_1_0" type-id="640339a6" elf-symbol-id="rw_model_description_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_description_init__librecwire_so_1_RECWIRE_1_0" type-id="9fdc7ba6" elf-symbol-id="rw_model_description_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_export__librecwire_so_1_RECWIRE_1_0" type-id="a3a9fc88" elf-symbol-id="rw_model_export__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_get_bounds__librecwire_so_1_RECWIRE_1_0" type-id="b3147c88" elf-symbol-id="rw_model_get_bounds__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_get_config__librecwire_so_1_RECWIRE_1_0" type-id="41ff9e48" elf-symbol-id="rw_model_get_config__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_get_device__librecwire_so_1_RECWIRE_1_0" type-id="d2770fb9" elf-symbol-id="rw_model_get_device__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_get_id__librecwire_so_1_RECWIRE_1_0" type-id="d162025a" elf-symbol-id="rw_model_get_id__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_get_n_outputs__librecwire_so_1_RECWIRE_1_0" type-id="9f427883" elf-symbol-id="rw_model_get_n_outputs__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_get_output_name__librecwire_so_1_RECWIRE_1_0" type-id="3f8bf200" elf-symbol-id="rw_model_get_output_name__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_get_warning__librecwire_so_1_RECWIRE_1_0" type-id="d162025a" elf-symbol-id="rw_model_get_warning__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_has_sample__librecwire_so_1_RECWIRE_1_0" type-id="2ac8f292" elf-symbol-id="rw_model_has_sample__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_new__librecwire_so_1_RECWIRE_1_0" type-id="31c45bc2" elf-symbol-id="rw_model_new__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_new_output__librecwire_so_1_RECWIRE_1_0" type-id="8ef67c8a" elf-symbol-id="rw_model_new_output__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_open__librecwire_so_1_RECWIRE_1_0" type-id="0cee5a4c" elf-symbol-id="rw_model_open__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_open_remote__librecwire_thrift_so_1_RECWIRE_1_0" type-id="f820cca3" elf-symbol-id="rw_model_open_remote__librecwire_thrift_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_open_with_options__librecwire_so_1_RECWIRE_1_0" type-id="2d0d47ac" elf-symbol-id="rw_model_open_with_options__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_part_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_model_part_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_plan_shards__librecwire_so_1_RECWIRE_1_0" type-id="a7450db8" elf-symbol-id="rw_model_plan_shards__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_ref__librecwire_so_1_RECWIRE_1_0" type-id="73274316" elf-symbol-id="rw_model_ref__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_replay_sample__librecwire_so_1_RECWIRE_1_0" type-id="e0e06bfe" elf-symbol-id="rw_model_replay_sample__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_save_weights__librecwire_so_1_RECWIRE_1_0" type-id="2ed10738" elf-symbol-id="rw_model_save_weights__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_shard_get_device__librecwire_so_1_RECWIRE_1_0" type-id="3d5ac6e1" elf-symbol-id="rw_model_shard_get_device__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_shard_get_model__librecwire_so_1_RECWIRE_1_0" type-id="8da82aef" elf-symbol-id="rw_model_shard_get_model__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_shard_ref__librecwire_so_1_RECWIRE_1_0" type-id="59d6bafa" elf-symbol-id="rw_model_shard_ref__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_shard_unref__librecwire_so_1_RECWIRE_1_0" type-id="2e553734" elf-symbol-id="rw_model_shard_unref__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_model_unref__librecwire_so_1_RECWIRE_1_0" type-id="9fe5c64a" elf-symbol-id="rw_model_unref__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_add_slot__librecwire_so_1_RECWIRE_1_0" type-id="c61ee06b" elf-symbol-id="rw_module_add_slot__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_add_table__librecwire_so_1_RECWIRE_1_0" type-id="6376a522" elf-symbol-id="rw_module_add_table__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_add_vector__librecwire_so_1_RECWIRE_1_0" type-id="1b8d603c" elf-symbol-id="rw_module_add_vector__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_description_decode__librecwire_so_1_RECWIRE_1_0" type-id="e1742fa6" elf-symbol-id="rw_module_description_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_description_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_module_description_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_description_encode__librecwire_so_1_RECWIRE_1_0" type-id="4ee144af" elf-symbol-id="rw_module_description_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_description_init__librecwire_so_1_RECWIRE_1_0" type-id="0684e3eb" elf-symbol-id="rw_module_description_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_find_weight__librecwire_so_1_RECWIRE_1_0" type-id="1dfd8111" elf-symbol-id="rw_module_find_weight__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_get_child__librecwire_so_1_RECWIRE_1_0" type-id="c149e891" elf-symbol-id="rw_module_get_child__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_get_config__librecwire_so_1_RECWIRE_1_0" type-id="9069fbc7" elf-symbol-id="rw_module_get_config__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_get_device__librecwire_so_1_RECWIRE_1_0" type-id="870d7bf4" elf-symbol-id="rw_module_get_device__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_get_n_weights__librecwire_so_1_RECWIRE_1_0" type-id="881b94fa" elf-symbol-id="rw_module_get_n_weights__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_get_type_name__librecwire_so_1_RECWIRE_1_0" type-id="c5ff5ca5" elf-symbol-id="rw_module_get_type_name__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_get_warning__librecwire_so_1_RECWIRE_1_0" type-id="c5ff5ca5" elf-symbol-id="rw_module_get_warning__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_get_weight__librecwire_so_1_RECWIRE_1_0" type-id="34a1d960" elf-symbol-id="rw_module_get_weight__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_new__librecwire_so_1_RECWIRE_1_0" type-id="35460aed" elf-symbol-id="rw_module_new__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_ref__librecwire_so_1_RECWIRE_1_0" type-id="90a08f98" elf-symbol-id="rw_module_ref__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_module_unref__librecwire_so_1_RECWIRE_1_0" type-id="211d9615" elf-symbol-id="rw_module_unref__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_mpi_agree__librecwire_mpi_so_1_RECWIRE_1_0" type-id="acf07287" elf-symbol-id="rw_mpi_agree__librecwire_mpi_so_1_RECWIRE_1_0" />
<var-decl name="rw_mpi_context_new__librecwire_mpi_so_1_RECWIRE_1_0" type-id="026804a3" elf-symbol-id="rw_mpi_context_new__librecwire_mpi_so_1_RECWIRE_1_0" />
<var-decl name="rw_mpi_shard_open__librecwire_mpi_so_1_RECWIRE_1_0" type-id="da593fc9" elf-symbol-id="rw_mpi_shard_open__librecwire_mpi_so_1_RECWIRE_1_0" />
<var-decl name="rw_output_description_decode__librecwire_so_1_RECWIRE_1_0" type-id="a86ffbed" elf-symbol-id="rw_output_description_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_output_description_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_output_description_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_output_description_encode__librecwire_so_1_RECWIRE_1_0" type-id="de0961c0" elf-symbol-id="rw_output_description_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_output_description_init__librecwire_so_1_RECWIRE_1_0" type-id="deaa2ea6" elf-symbol-id="rw_output_description_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pea_config_decode__librecwire_so_1_RECWIRE_1_0" type-id="83771be4" elf-symbol-id="rw_pea_config_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pea_config_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_pea_config_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pea_config_encode__librecwire_so_1_RECWIRE_1_0" type-id="069d745d" elf-symbol-id="rw_pea_config_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pea_config_init__librecwire_so_1_RECWIRE_1_0" type-id="0af9dd29" elf-symbol-id="rw_pea_config_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pea_json_serializer__librecwire_so_1_RECWIRE_1_0" type-id="8371e9e8" elf-symbol-id="rw_pea_json_serializer__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pea_table_config_decode__librecwire_so_1_RECWIRE_1_0" type-id="262cb430" elf-symbol-id="rw_pea_table_config_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pea_table_config_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_pea_table_config_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pea_table_config_encode__librecwire_so_1_RECWIRE_1_0" type-id="060e52ff" elf-symbol-id="rw_pea_table_config_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pea_table_config_init__librecwire_so_1_RECWIRE_1_0" type-id="a10ae495" elf-symbol-id="rw_pea_table_config_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pea_thrift_serializer__librecwire_so_1_RECWIRE_1_0" type-id="8371e9e8" elf-symbol-id="rw_pea_thrift_serializer__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_permute_duplicate_pooled_embs__librecwire_so_1_RECWIRE_1_0" type-id="e574b1ec" elf-symbol-id="rw_permute_duplicate_pooled_embs__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_permute_duplicate_pooled_embs_on_stream__librecwire_so_1_RECWIRE_1_0" type-id="73790918" elf-symbol-id="rw_permute_duplicate_pooled_embs_on_stream__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_permute_multi_embedding__librecwire_so_1_RECWIRE_1_0" type-id="a52296bc" elf-symbol-id="rw_permute_multi_embedding__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_permute_multi_embedding_on_stream__librecwire_so_1_RECWIRE_1_0" type-id="796eae68" elf-symbol-id="rw_permute_multi_embedding_on_stream__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_permute_pooled_embs__librecwire_so_1_RECWIRE_1_0" type-id="e574b1ec" elf-symbol-id="rw_permute_pooled_embs__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_plan_builder_add_lookup__librecwire_so_1_RECWIRE_1_0" type-id="71c554e4" elf-symbol-id="rw_plan_builder_add_lookup__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_plan_builder_append_block__librecwire_so_1_RECWIRE_1_0" type-id="ed6d8298" elf-symbol-id="rw_plan_builder_append_block__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_plan_builder_begin_output__librecwire_so_1_RECWIRE_1_0" type-id="b34d9d6a" elf-symbol-id="rw_plan_builder_begin_output__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_plan_builder_find_block__librecwire_so_1_RECWIRE_1_0" type-id="61adbdef" elf-symbol-id="rw_plan_builder_find_block__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pooling_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_pooling_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pw_config_decode__librecwire_so_1_RECWIRE_1_0" type-id="2a749f9f" elf-symbol-id="rw_pw_config_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pw_config_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_pw_config_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pw_config_encode__librecwire_so_1_RECWIRE_1_0" type-id="aaf5aedc" elf-symbol-id="rw_pw_config_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pw_config_init__librecwire_so_1_RECWIRE_1_0" type-id="1088d530" elf-symbol-id="rw_pw_config_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pw_json_serializer__librecwire_so_1_RECWIRE_1_0" type-id="8371e9e8" elf-symbol-id="rw_pw_json_serializer__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pw_pea_config_decode__librecwire_so_1_RECWIRE_1_0" type-id="13ad7fe3" elf-symbol-id="rw_pw_pea_config_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pw_pea_config_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_pw_pea_config_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pw_pea_config_encode__librecwire_so_1_RECWIRE_1_0" type-id="a8092b5a" elf-symbol-id="rw_pw_pea_config_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pw_pea_config_init__librecwire_so_1_RECWIRE_1_0" type-id="c01f93a8" elf-symbol-id="rw_pw_pea_config_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pw_pea_json_serializer__librecwire_so_1_RECWIRE_1_0" type-id="8371e9e8" elf-symbol-id="rw_pw_pea_json_serializer__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pw_pea_thrift_serializer__librecwire_so_1_RECWIRE_1_0" type-id="8371e9e8" elf-symbol-id="rw_pw_pea_thrift_serializer__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pw_thrift_serializer__librecwire_so_1_RECWIRE_1_0" type-id="8371e9e8" elf-symbol-id="rw_pw_thrift_serializer__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pwc_config_decode__librecwire_so_1_RECWIRE_1_0" type-id="6c2fb19c" elf-symbol-id="rw_pwc_config_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pwc_config_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_pwc_config_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pwc_config_encode__librecwire_so_1_RECWIRE_1_0" type-id="9d6923d1" elf-symbol-id="rw_pwc_config_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pwc_config_init__librecwire_so_1_RECWIRE_1_0" type-id="a2024981" elf-symbol-id="rw_pwc_config_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pwc_json_serializer__librecwire_so_1_RECWIRE_1_0" type-id="8371e9e8" elf-symbol-id="rw_pwc_json_serializer__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_pwc_thrift_serializer__librecwire_so_1_RECWIRE_1_0" type-id="8371e9e8" elf-symbol-id="rw_pwc_thrift_serializer__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_rank_description_decode__librecwire_so_1_RECWIRE_1_0" type-id="e1429f14" elf-symbol-id="rw_rank_description_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_rank_description_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_rank_description_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_rank_description_encode__librecwire_so_1_RECWIRE_1_0" type-id="ab9f24e5" elf-symbol-id="rw_rank_description_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_rank_description_init__librecwire_so_1_RECWIRE_1_0" type-id="8c6c1d8d" elf-symbol-id="rw_rank_description_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_rank_descriptions_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_rank_descriptions_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_regroup__librecwire_so_1_RECWIRE_1_0" type-id="e05a889a" elf-symbol-id="rw_regroup__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_regroup_config_decode__librecwire_so_1_RECWIRE_1_0" type-id="372b762e" elf-symbol-id="rw_regroup_config_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_regroup_config_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_regroup_config_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_regroup_config_encode__librecwire_so_1_RECWIRE_1_0" type-id="daafc113" elf-symbol-id="rw_regroup_config_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_regroup_config_init__librecwire_so_1_RECWIRE_1_0" type-id="a211f76f" elf-symbol-id="rw_regroup_config_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_regroup_get_widths__librecwire_so_1_RECWIRE_1_0" type-id="c5931af5" elf-symbol-id="rw_regroup_get_widths__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_regroup_json_serializer__librecwire_so_1_RECWIRE_1_0" type-id="8371e9e8" elf-symbol-id="rw_regroup_json_serializer__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_regroup_on_stream__librecwire_so_1_RECWIRE_1_0" type-id="18beed06" elf-symbol-id="rw_regroup_on_stream__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_regroup_thrift_serializer__librecwire_so_1_RECWIRE_1_0" type-id="8371e9e8" elf-symbol-id="rw_regroup_thrift_serializer__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_row_layout_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_row_layout_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_safetensors_open__librecwire_so_1_RECWIRE_1_0" type-id="06a85f2e" elf-symbol-id="rw_safetensors_open__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_serialize__librecwire_so_1_RECWIRE_1_0" type-id="3348b452" elf-symbol-id="rw_serialize__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_serializer_default_deserialize__librecwire_so_1_RECWIRE_1_0" type-id="fee9d623" elf-symbol-id="rw_serializer_default_deserialize__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_serializer_default_serialize__librecwire_so_1_RECWIRE_1_0" type-id="f1936959" elf-symbol-id="rw_serializer_default_serialize__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_serializer_find__librecwire_so_1_RECWIRE_1_0" type-id="98c5c66a" elf-symbol-id="rw_serializer_find__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_serializer_register__librecwire_so_1_RECWIRE_1_0" type-id="44911f3d" elf-symbol-id="rw_serializer_register__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_server_free__librecwire_thrift_so_1_RECWIRE_1_0" type-id="7c344d0c" elf-symbol-id="rw_server_free__librecwire_thrift_so_1_RECWIRE_1_0" />
<var-decl name="rw_server_get_address__librecwire_thrift_so_1_RECWIRE_1_0" type-id="0e932abc" elf-symbol-id="rw_server_get_address__librecwire_thrift_so_1_RECWIRE_1_0" />
<var-decl name="rw_server_new__librecwire_thrift_so_1_RECWIRE_1_0" type-id="b1847e05" elf-symbol-id="rw_server_new__librecwire_thrift_so_1_RECWIRE_1_0" />
<var-decl name="rw_server_ref_model__librecwire_thrift_so_1_RECWIRE_1_0" type-id="29104af0" elf-symbol-id="rw_server_ref_model__librecwire_thrift_so_1_RECWIRE_1_0" />
<var-decl name="rw_server_reload__librecwire_thrift_so_1_RECWIRE_1_0" type-id="5de05f9e" elf-symbol-id="rw_server_reload__librecwire_thrift_so_1_RECWIRE_1_0" />
<var-decl name="rw_service_client_call__librecwire_wire_so_1_RECWIRE_1_0" type-id="6ed6366f" elf-symbol-id="rw_service_client_call__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_service_client_new__librecwire_wire_so_1_RECWIRE_1_0" type-id="f5520cc7" elf-symbol-id="rw_service_client_new__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_service_client_ref__librecwire_wire_so_1_RECWIRE_1_0" type-id="ae776e1e" elf-symbol-id="rw_service_client_ref__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_service_client_unref__librecwire_wire_so_1_RECWIRE_1_0" type-id="d0625ee9" elf-symbol-id="rw_service_client_unref__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_service_dispatch__librecwire_wire_so_1_RECWIRE_1_0" type-id="70bae905" elf-symbol-id="rw_service_dispatch__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shape_decode__librecwire_so_1_RECWIRE_1_0" type-id="6ae89b6d" elf-symbol-id="rw_shape_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shape_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_shape_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shape_encode__librecwire_so_1_RECWIRE_1_0" type-id="dc7a39ec" elf-symbol-id="rw_shape_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shape_init__librecwire_so_1_RECWIRE_1_0" type-id="0a2ace32" elf-symbol-id="rw_shape_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shape_role_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_shape_role_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_decode__librecwire_so_1_RECWIRE_1_0" type-id="6b690424" elf-symbol-id="rw_shard_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_description_decode__librecwire_so_1_RECWIRE_1_0" type-id="a10e1c6e" elf-symbol-id="rw_shard_description_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_description_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_shard_description_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_description_encode__librecwire_so_1_RECWIRE_1_0" type-id="a42feff9" elf-symbol-id="rw_shard_description_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_description_init__librecwire_so_1_RECWIRE_1_0" type-id="fbfcfb7b" elf-symbol-id="rw_shard_description_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_shard_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_encode__librecwire_so_1_RECWIRE_1_0" type-id="a4c95f6d" elf-symbol-id="rw_shard_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_init__librecwire_so_1_RECWIRE_1_0" type-id="741f3205" elf-symbol-id="rw_shard_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_plan_decode__librecwire_so_1_RECWIRE_1_0" type-id="35b49c2b" elf-symbol-id="rw_shard_plan_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_plan_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_shard_plan_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_plan_encode__librecwire_so_1_RECWIRE_1_0" type-id="05894cb6" elf-symbol-id="rw_shard_plan_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_plan_init__librecwire_so_1_RECWIRE_1_0" type-id="740b7c2c" elf-symbol-id="rw_shard_plan_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_plan_save__librecwire_so_1_RECWIRE_1_0" type-id="59fc3632" elf-symbol-id="rw_shard_plan_save__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_range_decode__librecwire_so_1_RECWIRE_1_0" type-id="4897ed89" elf-symbol-id="rw_shard_range_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_range_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_shard_range_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_range_encode__librecwire_so_1_RECWIRE_1_0" type-id="2c38a056" elf-symbol-id="rw_shard_range_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_shard_range_init__librecwire_so_1_RECWIRE_1_0" type-id="3c282b4a" elf-symbol-id="rw_shard_range_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_sharded_context_forward__librecwire_so_1_RECWIRE_1_0" type-id="13f7ffbc" elf-symbol-id="rw_sharded_context_forward__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_sharded_context_free__librecwire_so_1_RECWIRE_1_0" type-id="568ad40d" elf-symbol-id="rw_sharded_context_free__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_sharded_context_get_n_bad_ids__librecwire_so_1_RECWIRE_1_0" type-id="6e85bf92" elf-symbol-id="rw_sharded_context_get_n_bad_ids__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_sharded_context_get_n_truncated_bags__librecwire_so_1_RECWIRE_1_0" type-id="6e85bf92" elf-symbol-id="rw_sharded_context_get_n_truncated_bags__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_sharded_context_run__librecwire_so_1_RECWIRE_1_0" type-id="afeeaa5d" elf-symbol-id="rw_sharded_context_run__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_sharded_table_decode__librecwire_so_1_RECWIRE_1_0" type-id="8ac8400f" elf-symbol-id="rw_sharded_table_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_sharded_table_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_sharded_table_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_sharded_table_encode__librecwire_so_1_RECWIRE_1_0" type-id="db95d400" elf-symbol-id="rw_sharded_table_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_sharded_table_init__librecwire_so_1_RECWIRE_1_0" type-id="572542f4" elf-symbol-id="rw_sharded_table_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_sharding_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_sharding_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_split_model_file__librecwire_so_1_RECWIRE_1_0" type-id="517c25a1" elf-symbol-id="rw_split_model_file__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_string_descriptor__librecwire_wire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_string_descriptor__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_table_config_decode__librecwire_so_1_RECWIRE_1_0" type-id="a33b5856" elf-symbol-id="rw_table_config_decode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_table_config_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_table_config_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_table_config_encode__librecwire_so_1_RECWIRE_1_0" type-id="1e6d4b8b" elf-symbol-id="rw_table_config_encode__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_table_config_init__librecwire_so_1_RECWIRE_1_0" type-id="352c252b" elf-symbol-id="rw_table_config_init__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_thrift_buffer_get_position__librecwire_thrift_so_1_RECWIRE_1_0" type-id="c56936ba" elf-symbol-id="rw_thrift_buffer_get_position__librecwire_thrift_so_1_RECWIRE_1_0" />
<var-decl name="rw_thrift_buffer_get_type__librecwire_thrift_so_1_RECWIRE_1_0" type-id="0838a535" elf-symbol-id="rw_thrift_buffer_get_type__librecwire_thrift_so_1_RECWIRE_1_0" />
<var-decl name="rw_thrift_buffer_new__librecwire_thrift_so_1_RECWIRE_1_0" type-id="4a572866" elf-symbol-id="rw_thrift_buffer_new__librecwire_thrift_so_1_RECWIRE_1_0" />
<var-decl name="rw_thrift_buffer_take_output__librecwire_thrift_so_1_RECWIRE_1_0" type-id="1526a6e0" elf-symbol-id="rw_thrift_buffer_take_output__librecwire_thrift_so_1_RECWIRE_1_0" />
<var-decl name="rw_thrift_protocol_new__librecwire_thrift_so_1_RECWIRE_1_0" type-id="dc261832" elf-symbol-id="rw_thrift_protocol_new__librecwire_thrift_so_1_RECWIRE_1_0" />
<var-decl name="rw_thrift_read__librecwire_thrift_so_1_RECWIRE_1_0" type-id="0a804a3d" elf-symbol-id="rw_thrift_read__librecwire_thrift_so_1_RECWIRE_1_0" />
<var-decl name="rw_thrift_write__librecwire_thrift_so_1_RECWIRE_1_0" type-id="689832dc" elf-symbol-id="rw_thrift_write__librecwire_thrift_so_1_RECWIRE_1_0" />
<var-decl name="rw_uuid_descriptor__librecwire_wire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_uuid_descriptor__librecwire_wire_so_1_RECWIRE_1_0" />
<var-decl name="rw_verify_model_file__librecwire_so_1_RECWIRE_1_0" type-id="befe4083" elf-symbol-id="rw_verify_model_file__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_weight_get_dim__librecwire_so_1_RECWIRE_1_0" type-id="d2fd9c5e" elf-symbol-id="rw_weight_get_dim__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_weight_get_layout__librecwire_so_1_RECWIRE_1_0" type-id="52a3cc66" elf-symbol-id="rw_weight_get_layout__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_weight_get_n_rows__librecwire_so_1_RECWIRE_1_0" type-id="d2fd9c5e" elf-symbol-id="rw_weight_get_n_rows__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_weight_get_name__librecwire_so_1_RECWIRE_1_0" type-id="02fbd7bd" elf-symbol-id="rw_weight_get_name__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_weight_kind_descriptor__librecwire_so_1_RECWIRE_1_0" type-id="a5b25db4" elf-symbol-id="rw_weight_kind_descriptor__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_weight_read_rows__librecwire_so_1_RECWIRE_1_0" type-id="2df80068" elf-symbol-id="rw_weight_read_rows__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="rw_weight_source_free__librecwire_so_1_RECWIRE_1_0" type-id="27c3a1e2" elf-symbol-id="rw_weight_source_free__librecwire_so_1_RECWIRE_1_0" />
<var-decl name="inline_glib_autoptr_cleanup_RwArena" type-id="8539a638" elf-symbol-id="inline_glib_autoptr_cleanup_RwArena" />
<var-decl name="inline_glib_autoptr_cleanup_RwContext" type-id="a39cccbc" elf-symbol-id="inline_glib_autoptr_cleanup_RwContext" />
<var-decl name="inline_glib_autoptr_cleanup_RwKeyedJaggedTensor" type-id="b7ff477a" elf-symbol-id="inline_glib_autoptr_cleanup_RwKeyedJaggedTensor" />
<var-decl name="inline_glib_autoptr_cleanup_RwKeyedTensor" type-id="f4e28310" elf-symbol-id="inline_glib_autoptr_cleanup_RwKeyedTensor" />
<var-decl name="inline_glib_autoptr_cleanup_RwModel" type-id="85daedc2" elf-symbol-id="inline_glib_autoptr_cleanup_RwModel" />
<var-decl name="inline_glib_autoptr_cleanup_RwModelConfig" type-id="6d8c0c38" elf-symbol-id="inline_glib_autoptr_cleanup_RwModelConfig" />
<var-decl name="inline_glib_autoptr_cleanup_RwModelShard" type-id="2141d09c" elf-symbol-id="inline_glib_autoptr_cleanup_RwModelShard" />
<var-decl name="inline_glib_autoptr_cleanup_RwModule" type-id="19659227" elf-symbol-id="inline_glib_autoptr_cleanup_RwModule" />
<var-decl name="inline_glib_autoptr_cleanup_RwServer" type-id="e00f8254" elf-symbol-id="inline_glib_autoptr_cleanup_RwServer" />
<var-decl name="inline_glib_autoptr_cleanup_RwServiceClient" type-id="07eb37f3" elf-symbol-id="inline_glib_autoptr_cleanup_RwServiceClient" />
<var-decl name="inline_glib_autoptr_cleanup_RwShardedContext" type-id="1cadb83f" elf-symbol-id="inline_glib_autoptr_cleanup_RwShardedContext" />
<var-decl name="inline_glib_autoptr_cleanup_RwThriftBuffer" type-id="53beb826" elf-symbol-id="inline_glib_autoptr_cleanup_RwThriftBuffer" />
<var-decl name="inline_glib_autoptr_cleanup_RwWeightSource" type-id="4fcc6a1a" elf-symbol-id="inline_glib_autoptr_cleanup_RwWeightSource" />
<var-decl name="inline_rw_string" type-id="121e3aab" elf-symbol-id="inline_rw_string" />
<var-decl name="type_RwArena" type-id="3baf70f1" elf-symbol-id="type_RwArena" />
<var-decl name="type_RwBadIds" type-id="4e330745" elf-symbol-id="type_RwBadIds" />
<var-decl name="type_RwBinary" type-id="ac83a86f" elf-symbol-id="type_RwBinary" />
<var-decl name="type_RwBlob" type-id="b34b1a25" elf-symbol-id="type_RwBlob" />
<var-decl name="type_RwBlobList" type-id="f4c4f5d9" elf-symbol-id="type_RwBlobList" />
<var-decl name="type_RwBlock" type-id="d94c418b" elf-symbol-id="type_RwBlock" />
<var-decl name="type_RwBounds" type-id="36642c37" elf-symbol-id="type_RwBounds" />
<var-decl name="type_RwCapability" type-id="9f54f092" elf-symbol-id="type_RwCapability" />
<var-decl name="type_RwContext" type-id="bec3b501" elf-symbol-id="type_RwContext" />
<var-decl name="type_RwContextOptions" type-id="52cc54b9" elf-symbol-id="type_RwContextOptions" />
<var-decl name="type_RwDataType" type-id="edb133b4" elf-symbol-id="type_RwDataType" />
<var-decl name="type_RwDescriptor" type-id="0cd88413" elf-symbol-id="type_RwDescriptor" />
<var-decl name="type_RwDescriptorFlags" type-id="f99fb618" elf-symbol-id="type_RwDescriptorFlags" />
<var-decl name="type_RwDevice" type-id="58905a96" elf-symbol-id="type_RwDevice" />
<var-decl name="type_RwDeviceRecord" type-id="a16a87c5" elf-symbol-id="type_RwDeviceRecord" />
<var-decl name="type_RwDeviceType" type-id="5c318f4e" elf-symbol-id="type_RwDeviceType" />
<var-decl name="type_RwDimType" type-id="776522f6" elf-symbol-id="type_RwDimType" />
<var-decl name="type_RwDimTypeList" type-id="3ab878de" elf-symbol-id="type_RwDimTypeList" />
<var-decl name="type_RwEbcConfig" type-id="285351be" elf-symbol-id="type_RwEbcConfig" />
<var-decl name="type_RwEmbeddingGroup" type-id="957fe8f0" elf-symbol-id="type_RwEmbeddingGroup" />
<var-decl name="type_RwEmbeddingGroupList" type-id="8e9fa474" elf-symbol-id="type_RwEmbeddingGroupList" />
<var-decl name="type_RwEnumValue" type-id="a736a192" elf-symbol-id="type_RwEnumValue" />
<var-decl name="type_RwError" type-id="7e21066e" elf-symbol-id="type_RwError" />
<var-decl name="type_RwExchangeFunc" type-id="a0f0b39d" elf-symbol-id="type_RwExchangeFunc" />
<var-decl name="type_RwExpectedIds" type-id="1f046aea" elf-symbol-id="type_RwExpectedIds" />
<var-decl name="type_RwExportOptions" type-id="94adeb48" elf-symbol-id="type_RwExportOptions" />
<var-decl name="type_RwFeatureDescription" type-id="2774f748" elf-symbol-id="type_RwFeatureDescription" />
<var-decl name="type_RwFeatureDescriptionList" type-id="c63230ec" elf-symbol-id="type_RwFeatureDescriptionList" />
<var-decl name="type_RwField" type-id="95b321f8" elf-symbol-id="type_RwField" />
<var-decl name="type_RwFieldFlags" type-id="5a45fdf5" elf-symbol-id="type_RwFieldFlags" />
<var-decl name="type_RwFpEbcConfig" type-id="af4c8b00" elf-symbol-id="type_RwFpEbcConfig" />
<var-decl name="type_RwGpuInfo" type-id="70a2fff6" elf-symbol-id="type_RwGpuInfo" />
<var-decl name="type_RwI64List" type-id="36336937" elf-symbol-id="type_RwI64List" />
<var-decl name="type_RwKeyedJaggedTensor" type-id="e6137bc7" elf-symbol-id="type_RwKeyedJaggedTensor" />
<var-decl name="type_RwKeyedTensor" type-id="e1be4675" elf-symbol-id="type_RwKeyedTensor" />
<var-decl name="type_RwKind" type-id="bf9f05e6" elf-symbol-id="type_RwKind" />
<var-decl name="type_RwKjtParts" type-id="82be43d9" elf-symbol-id="type_RwKjtParts" />
<var-decl name="type_RwLimits" type-id="309a5d18" elf-symbol-id="type_RwLimits" />
<var-decl name="type_RwLoad" type-id="57304aa4" elf-symbol-id="type_RwLoad" />
<var-decl name="type_RwLookup" type-id="5dd64876" elf-symbol-id="type_RwLookup" />
<var-decl name="type_RwModel" type-id="6690ca5b" elf-symbol-id="type_RwModel" />
<var-decl name="type_RwModelConfig" type-id="d5c31de1" elf-symbol-id="type_RwModelConfig" />
<var-decl name="type_RwModelDescription" type-id="6f70a137" elf-symbol-id="type_RwModelDescription" />
<var-decl name="type_RwModelPart" type-id="67303ecc" elf-symbol-id="type_RwModelPart" />
<var-decl name="type_RwModelShard" type-id="5e1fb315" elf-symbol-id="type_RwModelShard" />
<var-decl name="type_RwModule" type-id="4f67f8c8" elf-symbol-id="type_RwModule" />
<var-decl name="type_RwModuleClass" type-id="2f0f6778" elf-symbol-id="type_RwModuleClass" />
<var-decl name="type_RwModuleDescription" type-id="7858352a" elf-symbol-id="type_RwModuleDescription" />
<var-decl name="type_RwModuleDescriptionList" type-id="5c49cad2" elf-symbol-id="type_RwModuleDescriptionList" />
<var-decl name="type_RwOpenOptions" type-id="2ecbbbc6" elf-symbol-id="type_RwOpenOptions" />
<var-decl name="type_RwOutputDescription" type-id="d3e508eb" elf-symbol-id="type_RwOutputDescription" />
<var-decl name="type_RwOutputDescriptionList" type-id="ef2a67b3" elf-symbol-id="type_RwOutputDescriptionList" />
<var-decl name="type_RwPacking" type-id="0104e569" elf-symbol-id="type_RwPacking" />
<var-decl name="type_RwPeaConfig" type-id="886c7f30" elf-symbol-id="type_RwPeaConfig" />
<var-decl name="type_RwPeaTableConfig" type-id="441e6dec" elf-symbol-id="type_RwPeaTableConfig" />
<var-decl name="type_RwPeaTableConfigList" type-id="73977db0" elf-symbol-id="type_RwPeaTableConfigList" />
<var-decl name="type_RwPlanBuilder" type-id="a23eb6f6" elf-symbol-id="type_RwPlanBuilder" />
<var-decl name="type_RwPooling" type-id="dfab4db2" elf-symbol-id="type_RwPooling" />
<var-decl name="type_RwProgressFunc" type-id="38b9fbdb" elf-symbol-id="type_RwProgressFunc" />
<var-decl name="type_RwProtocol" type-id="ebab973c" elf-symbol-id="type_RwProtocol" />
<var-decl name="type_RwPwConfig" type-id="d5e38b35" elf-symbol-id="type_RwPwConfig" />
<var-decl name="type_RwPwPeaConfig" type-id="eaaad299" elf-symbol-id="type_RwPwPeaConfig" />
<var-decl name="type_RwPwcConfig" type-id="fd0a5178" elf-symbol-id="type_RwPwcConfig" />
<var-decl name="type_RwRankDescription" type-id="3cd61980" elf-symbol-id="type_RwRankDescription" />
<var-decl name="type_RwRankDescriptionList" type-id="9e2f8b84" elf-symbol-id="type_RwRankDescriptionList" />
<var-decl name="type_RwRankDescriptions" type-id="91e6d5a3" elf-symbol-id="type_RwRankDescriptions" />
<var-decl name="type_RwRegroupConfig" type-id="8ace9de2" elf-symbol-id="type_RwRegroupConfig" />
<var-decl name="type_RwRemoteOptions" type-id="1649db80" elf-symbol-id="type_RwRemoteOptions" />
<var-decl name="type_RwReplayReport" type-id="1a59d9af" elf-symbol-id="type_RwReplayReport" />
<var-decl name="type_RwRowLayout" type-id="12c1526a" elf-symbol-id="type_RwRowLayout" />
<var-decl name="type_RwSample" type-id="6b3a31ba" elf-symbol-id="type_RwSample" />
<var-decl name="type_RwSaveWeightsOptions" type-id="17b5bb50" elf-symbol-id="type_RwSaveWeightsOptions" />
<var-decl name="type_RwSerializerFormat" type-id="f4669ac1" elf-symbol-id="type_RwSerializerFormat" />
<var-decl name="type_RwSerializerInterface" type-id="4f930af9" elf-symbol-id="type_RwSerializerInterface" />
<var-decl name="type_RwServer" type-id="ef85cdd1" elf-symbol-id="type_RwServer" />
<var-decl name="type_RwServerOptions" type-id="071e2d49" elf-symbol-id="type_RwServerOptions" />
<var-decl name="type_RwServiceClient" type-id="9a6568c4" elf-symbol-id="type_RwServiceClient" />
<var-decl name="type_RwServiceDescriptor" type-id="a1becfd6" elf-symbol-id="type_RwServiceDescriptor" />
<var-decl name="type_RwServiceMethod" type-id="7073b276" elf-symbol-id="type_RwServiceMethod" />
<var-decl name="type_RwShape" type-id="4988236b" elf-symbol-id="type_RwShape" />
<var-decl name="type_RwShapeList" type-id="7084aa33" elf-symbol-id="type_RwShapeList" />
<var-decl name="type_RwShapeRole" type-id="1cbb97d7" elf-symbol-id="type_RwShapeRole" />
<var-decl name="type_RwShard" type-id="40c82f70" elf-symbol-id="type_RwShard" />
<var-decl name="type_RwShardDescription" type-id="2c994d22" elf-symbol-id="type_RwShardDescription" />
<var-decl name="type_RwShardDescriptionList" type-id="0821602a" elf-symbol-id="type_RwShardDescriptionList" />
<var-decl name="type_RwShardList" type-id="d5c5d2f4" elf-symbol-id="type_RwShardList" />
<var-decl name="type_RwShardOptions" type-id="6e1faeba" elf-symbol-id="type_RwShardOptions" />
<var-decl name="type_RwShardPlan" type-id="00a9a5f1" elf-symbol-id="type_RwShardPlan" />
<var-decl name="type_RwShardRange" type-id="b9c8d997" elf-symbol-id="type_RwShardRange" />
<var-decl name="type_RwShardedContext" type-id="e79e3228" elf-symbol-id="type_RwShardedContext" />
<var-decl name="type_RwShardedTable" type-id="d0281c85" elf-symbol-id="type_RwShardedTable" />
<var-decl name="type_RwShardedTableList" type-id="23a1fa79" elf-symbol-id="type_RwShardedTableList" />
<var-decl name="type_RwSharding" type-id="787c4004" elf-symbol-id="type_RwSharding" />
<var-decl name="type_RwString" type-id="95ec7a47" elf-symbol-id="type_RwString" />
<var-decl name="type_RwStringI32Map" type-id="7f65b993" elf-symbol-id="type_RwStringI32Map" />
<var-decl name="type_RwStringI64Map" type-id="97f13a04" elf-symbol-id="type_RwStringI64Map" />
<var-decl name="type_RwStringList" type-id="8ab2b5cf" elf-symbol-id="type_RwStringList" />
<var-decl name="type_RwStringListList" type-id="98c1f477" elf-symbol-id="type_RwStringListList" />
<var-decl name="type_RwStringStringMap" type-id="9fa58db2" elf-symbol-id="type_RwStringStringMap" />
<var-decl name="type_RwTableConfig" type-id="eb707e7a" elf-symbol-id="type_RwTableConfig" />
<var-decl name="type_RwTableConfigList" type-id="8f5ba2e2" elf-symbol-id="type_RwTableConfigList" />
<var-decl name="type_RwTableReport" type-id="24af9ede" elf-symbol-id="type_RwTableReport" />
<var-decl name="type_RwTableSpec" type-id="65dc69d5" elf-symbol-id="type_RwTableSpec" />
<var-decl name="type_RwTensorInfo" type-id="faaa8cf3" elf-symbol-id="type_RwTensorInfo" />
<var-decl name="type_RwThriftBuffer" type-id="9344fdf7" elf-symbol-id="type_RwThriftBuffer" />
<var-decl name="type_RwUuid" type-id="2b7d1829" elf-symbol-id="type_RwUuid" />
<var-decl name="type_RwWeight" type-id="4a26ecec" elf-symbol-id="type_RwWeight" />
<var-decl name="type_RwWeightKind" type-id="88b42cbe" elf-symbol-id="type_RwWeightKind" />
<var-decl name="type_RwWeightSource" type-id="f9465e2b" elf-symbol-id="type_RwWeightSource" />
<var-decl name="macro_RW_AVAILABLE_IN_1_0" type-id="95e97e5e" elf-symbol-id="macro_RW_AVAILABLE_IN_1_0" />
<var-decl name="macro_RW_DEVICE_ANY_ID" type-id="95e97e5e" elf-symbol-id="macro_RW_DEVICE_ANY_ID" />
<var-decl name="macro_RW_DTYPE_BF16" type-id="95e97e5e" elf-symbol-id="macro_RW_DTYPE_BF16" />
<var-decl name="macro_RW_DTYPE_FP16" type-id="95e97e5e" elf-symbol-id="macro_RW_DTYPE_FP16" />
<var-decl name="macro_RW_DTYPE_FP32" type-id="95e97e5e" elf-symbol-id="macro_RW_DTYPE_FP32" />
<var-decl name="macro_RW_DTYPE_INT32" type-id="95e97e5e" elf-symbol-id="macro_RW_DTYPE_INT32" />
<var-decl name="macro_RW_DTYPE_INT64" type-id="95e97e5e" elf-symbol-id="macro_RW_DTYPE_INT64" />
<var-decl name="macro_RW_DTYPE_OF" type-id="95e97e5e" elf-symbol-id="macro_RW_DTYPE_OF" />
<var-decl name="macro_RW_ENUM_I32" type-id="95e97e5e" elf-symbol-id="macro_RW_ENUM_I32" />
<var-decl name="macro_RW_ERROR" type-id="95e97e5e" elf-symbol-id="macro_RW_ERROR" />
<var-decl name="macro_RW_GENERATED_CODE_OLDEST_VERSION" type-id="95e97e5e" elf-symbol-id="macro_RW_GENERATED_CODE_OLDEST_VERSION" />
<var-decl name="macro_RW_GENERATED_CODE_VERSION" type-id="95e97e5e" elf-symbol-id="macro_RW_GENERATED_CODE_VERSION" />
<var-decl name="macro_RW_MAX_DIM" type-id="95e97e5e" elf-symbol-id="macro_RW_MAX_DIM" />
<var-decl name="macro_RW_MAX_MESSAGE_BYTES" type-id="95e97e5e" elf-symbol-id="macro_RW_MAX_MESSAGE_BYTES" />
<var-decl name="macro_RW_MAX_RANKS" type-id="95e97e5e" elf-symbol-id="macro_RW_MAX_RANKS" />
<var-decl name="macro_RW_MAX_SAMPLE_BYTES" type-id="95e97e5e" elf-symbol-id="macro_RW_MAX_SAMPLE_BYTES" />
<var-decl name="macro_RW_MAX_SHARDS" type-id="95e97e5e" elf-symbol-id="macro_RW_MAX_SHARDS" />
<var-decl name="macro_RW_MAX_THREADS" type-id="95e97e5e" elf-symbol-id="macro_RW_MAX_THREADS" />
<var-decl name="macro_RW_TENSOR" type-id="95e97e5e" elf-symbol-id="macro_RW_TENSOR" />
<var-decl name="macro_RW_TENSOR_OF" type-id="95e97e5e" elf-symbol-id="macro_RW_TENSOR_OF" />
<var-decl name="macro_RW_TYPE_THRIFT_BUFFER" type-id="95e97e5e" elf-symbol-id="macro_RW_TYPE_THRIFT_BUFFER" />
<var-decl name="macro_RW_VERSION_MAJOR" type-id="95e97e5e" elf-symbol-id="macro_RW_VERSION_MAJOR" />
<var-decl name="macro_RW_VERSION_MICRO" type-id="95e97e5e" elf-symbol-id="macro_RW_VERSION_MICRO" />
<var-decl name="macro_RW_VERSION_MINOR" type-id="95e97e5e" elf-symbol-id="macro_RW_VERSION_MINOR" />
<var-decl name="recwire_h_includes_modules_rw_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_modules_rw_h" />
<var-decl name="recwire_h_includes_rw_archive_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_archive_h" />
<var-decl name="recwire_h_includes_rw_context_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_context_h" />
<var-decl name="recwire_h_includes_rw_device_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_device_h" />
<var-decl name="recwire_h_includes_rw_keyed_tensor_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_keyed_tensor_h" />
<var-decl name="recwire_h_includes_rw_kjt_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_kjt_h" />
<var-decl name="recwire_h_includes_rw_model_config_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_model_config_h" />
<var-decl name="recwire_h_includes_rw_model_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_model_h" />
<var-decl name="recwire_h_includes_rw_module_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_module_h" />
<var-decl name="recwire_h_includes_rw_permute_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_permute_h" />
<var-decl name="recwire_h_includes_rw_plan_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_plan_h" />
<var-decl name="recwire_h_includes_rw_serializer_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_serializer_h" />
<var-decl name="recwire_h_includes_rw_shard_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_shard_h" />
<var-decl name="recwire_h_includes_rw_sharded_context_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_sharded_context_h" />
<var-decl name="recwire_h_includes_rw_tensor_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_tensor_h" />
<var-decl name="recwire_h_includes_rw_weight_source_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_weight_source_h" />
<var-decl name="recwire_h_includes_rw_weight_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_rw_weight_h" />
<var-decl name="recwire_h_includes_wire_h" type-id="95e97e5e" elf-symbol-id="recwire_h_includes_wire_h" />
<var-decl name="thrift_h_includes_rw_remote_h" type-id="95e97e5e" elf-symbol-id="thrift_h_includes_rw_remote_h" />
<var-decl name="thrift_h_includes_rw_server_h" type-id="95e97e5e" elf-symbol-id="thrift_h_includes_rw_server_h" />
<var-decl name="thrift_h_includes_rw_thrift_bridge_h" type-id="95e97e5e" elf-symbol-id="thrift_h_includes_rw_thrift_bridge_h" />
<var-decl name="thrift_h_includes_rw_thrift_buffer_h" type-id="95e97e5e" elf-symbol-id="thrift_h_includes_rw_thrift_buffer_h" />
<var-decl name="thrift_h_includes_rw_thrift_protocol_h" type-id="95e97e5e" elf-symbol-id="thrift_h_includes_rw_thrift_protocol_h" />
<var-decl name="thrift_h_includes_wire_h" type-id="95e97e5e" elf-symbol-id="thrift_h_includes_wire_h" />
<var-decl name="wire_h_includes_rw_arena_h" type-id="95e97e5e" elf-symbol-id="wire_h_includes_rw_arena_h" />
<var-decl name="wire_h_includes_rw_codec_h" type-id="95e97e5e" elf-symbol-id="wire_h_includes_rw_codec_h" />
<var-decl name="wire_h_includes_rw_descriptor_h" type-id="95e97e5e" elf-symbol-id="wire_h_includes_rw_descriptor_h" />
<var-decl name="wire_h_includes_rw_error_h" type-id="95e97e5e" elf-symbol-id="wire_h_includes_rw_error_h" />
<var-decl name="wire_h_includes_rw_service_h" type-id="95e97e5e" elf-symbol-id="wire_h_includes_rw_service_h" />
<var-decl name="wire_h_includes_rw_version_h" type-id="95e97e5e" elf-symbol-id="wire_h_includes_rw_version_h" />
<var-decl name="fixed_macros" type-id="9dca44ba" elf-symbol-id="fixed_macros" />
<function-type id="50b23cf6">
<parameter type-id="071db145" />
<parameter type-id="b439c6cb" />
<parameter type-id="192c673e" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="4f2b5e08">
<parameter type-id="4f67f8c8" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="d4f7794e">
<parameter type-id="9344fdf7" />
<return type-id="071db145" />
</function-type>
<function-type id="c2ab8942">
<parameter type-id="ccb6978e" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="ac2adc30">
<parameter type-id="5ff4f8d8" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="ce256239">
<parameter type-id="d1d72641" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="5ad645a8">
<parameter type-id="a5b25db4" />
<parameter type-id="f9194281" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="2c24ecce">
<parameter type-id="32602f2a" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="ed9adeab">
<parameter type-id="52304e3f" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="e6136d5b">
<parameter type-id="cfe830af" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="09212cdb">
<parameter type-id="76e28a6f" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="a61fdb11">
<parameter type-id="c1253261" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="7e5df290">
<parameter type-id="589cbe98" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="864fb28c">
<parameter type-id="a09c29cc" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="d9275053">
<parameter type-id="3329dc27" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="0c109136">
<parameter type-id="6c16b4d2" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="7eeaf479">
<parameter type-id="9b94b0d1" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="9548a3e3">
<parameter type-id="08adb577" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="bb9950da">
<parameter type-id="1804e0fe" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="9b1b3460">
<parameter type-id="5da3d970" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="da5efa45">
<parameter type-id="bf389b85" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="ad897579">
<parameter type-id="4e0432f9" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="5d7f76b7">
<parameter type-id="a09ba71b" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="bb43774d">
<parameter type-id="8371e9e8" />
<parameter type-id="4f67f8c8" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="ca6b9fc9">
<parameter type-id="2c0fd59f" />
<parameter type-id="f9194281" />
<parameter type-id="192c673e" />
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="675bd982">
<parameter type-id="2ff356ae" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="82489f79">
<parameter type-id="58c704c1" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="86c6beed">
<parameter type-id="b28e23ad" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="5d9754ec">
<parameter type-id="ce26735c" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="4ac28d4c">
<parameter type-id="c538e81c" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="ffba009e">
<parameter type-id="318663f2" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="a4b4c857">
<parameter type-id="708c2013" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="071db145" />
</function-type>
<function-type id="693966c0">
<parameter type-id="071db145" />
<parameter type-id="eeaec2ec" />
<parameter type-id="222e3d4c" />
<return type-id="1631c805" />
</function-type>
<function-type id="f43ce75e">
<parameter type-id="bec3b501" />
<parameter type-id="c0ba08be" />
<parameter type-id="222e3d4c" />
<return type-id="1631c805" />
</function-type>
<function-type id="ce968d9e">
<parameter type-id="e6137bc7" />
<parameter type-id="1c8eb52e" />
<parameter type-id="8e405c40" />
<parameter type-id="222e3d4c" />
<return type-id="1631c805" />
</function-type>
<function-type id="325edcd1">
<parameter type-id="e79e3228" />
<parameter type-id="c0ba08be" />
<parameter type-id="222e3d4c" />
<return type-id="1631c805" />
</function-type>
<function-type id="87c25f8c">
<return type-id="3baf70f1" />
</function-type>
<function-type id="58e5f97b">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="b34b1a25" />
</function-type>
<function-type id="a5c205e2">
<parameter type-id="a23eb6f6" />
<parameter type-id="d61e74e1" />
<parameter type-id="222e3d4c" />
<return type-id="d94c418b" />
</function-type>
<function-type id="80b844c3">
<parameter type-id="a23eb6f6" />
<parameter type-id="80f4b756" />
<parameter type-id="222e3d4c" />
<return type-id="d94c418b" />
</function-type>
<function-type id="5deadb85">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="36642c37" />
</function-type>
<function-type id="0e3fa62c">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="9f54f092" />
</function-type>
<function-type id="cfa805e8">
<parameter type-id="bec3b501" />
<return type-id="bec3b501" />
</function-type>
<function-type id="bccfeeb8">
<parameter type-id="6690ca5b" />
<parameter type-id="47f6275e" />
<parameter type-id="222e3d4c" />
<return type-id="bec3b501" />
</function-type>
<function-type id="94a35573">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="a16a87c5" />
</function-type>
<function-type id="c82a92f0">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="285351be" />
</function-type>
<function-type id="d5a4d812">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="957fe8f0" />
</function-type>
<function-type id="1a0540ea">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="2774f748" />
</function-type>
<function-type id="bec107aa">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="af4c8b00" />
</function-type>
<function-type id="e19b6bb0">
<parameter type-id="e6137bc7" />
<return type-id="e6137bc7" />
</function-type>
<function-type id="04974973">
<parameter type-id="e6137bc7" />
<parameter type-id="84fe87e5" />
<parameter type-id="222e3d4c" />
<return type-id="e6137bc7" />
</function-type>
<function-type id="46cbc592">
<parameter type-id="e6137bc7" />
<parameter type-id="80f4b756" />
<parameter type-id="222e3d4c" />
<return type-id="e6137bc7" />
</function-type>
<function-type id="7239fda7">
<parameter type-id="410d4081" />
<parameter type-id="8e405c40" />
<parameter type-id="222e3d4c" />
<return type-id="e6137bc7" />
</function-type>
<function-type id="f312e7bb">
<parameter type-id="c0ba08be" />
<parameter type-id="1c8eb52e" />
<parameter type-id="8e405c40" />
<parameter type-id="222e3d4c" />
<return type-id="e6137bc7" />
</function-type>
<function-type id="1be4fec8">
<parameter type-id="a2d68856" />
<parameter type-id="222e3d4c" />
<return type-id="e6137bc7" />
</function-type>
<function-type id="7ffaceb0">
<parameter type-id="e1be4675" />
<return type-id="e1be4675" />
</function-type>
<function-type id="c4cbaa73">
<parameter type-id="e1be4675" />
<parameter type-id="84fe87e5" />
<parameter type-id="222e3d4c" />
<return type-id="e1be4675" />
</function-type>
<function-type id="830c1692">
<parameter type-id="e1be4675" />
<parameter type-id="80f4b756" />
<parameter type-id="222e3d4c" />
<return type-id="e1be4675" />
</function-type>
<function-type id="bcf92068">
<parameter type-id="a300c26a" />
<parameter type-id="8e405c40" />
<parameter type-id="8e405c40" />
<parameter type-id="84fe87e5" />
<parameter type-id="222e3d4c" />
<return type-id="e1be4675" />
</function-type>
<function-type id="966ccc5d">
<parameter type-id="13956559" />
<parameter type-id="1c8eb52e" />
<parameter type-id="8e405c40" />
<parameter type-id="d2abf35d" />
<parameter type-id="192c673e" />
<parameter type-id="8520c980" />
<parameter type-id="222e3d4c" />
<return type-id="e1be4675" />
</function-type>
<function-type id="f4d2cbc4">
<parameter type-id="13956559" />
<parameter type-id="1c8eb52e" />
<parameter type-id="8e405c40" />
<parameter type-id="8e405c40" />
<parameter type-id="cfd4d3ac" />
<parameter type-id="84fe87e5" />
<parameter type-id="222e3d4c" />
<return type-id="e1be4675" />
</function-type>
<function-type id="f7db2874">
<parameter type-id="6690ca5b" />
<return type-id="6690ca5b" />
</function-type>
<function-type id="e678d11e">
<parameter type-id="ef85cdd1" />
<return type-id="6690ca5b" />
</function-type>
<function-type id="b44e4dd0">
<parameter type-id="589cbe98" />
<parameter type-id="84fe87e5" />
<parameter type-id="222e3d4c" />
<return type-id="6690ca5b" />
</function-type>
<function-type id="f7630ad3">
<parameter type-id="269d5a72" />
<return type-id="6690ca5b" />
</function-type>
<function-type id="511ebc7a">
<parameter type-id="80f4b756" />
<parameter type-id="84fe87e5" />
<parameter type-id="222e3d4c" />
<return type-id="6690ca5b" />
</function-type>
<function-type id="d7d8a6aa">
<parameter type-id="80f4b756" />
<parameter type-id="31ccd99f" />
<parameter type-id="222e3d4c" />
<return type-id="6690ca5b" />
</function-type>
<function-type id="f39d391f">
<parameter type-id="80f4b756" />
<parameter type-id="80f4b756" />
<parameter type-id="db85e82d" />
<parameter type-id="222e3d4c" />
<return type-id="6690ca5b" />
</function-type>
<function-type id="5e1bb434">
<return type-id="d5c31de1" />
</function-type>
<function-type id="0edb3e3b">
<parameter type-id="071db145" />
<parameter type-id="222e3d4c" />
<return type-id="d5c31de1" />
</function-type>
<function-type id="e01d97c8">
<parameter type-id="d5c31de1" />
<return type-id="d5c31de1" />
</function-type>
<function-type id="a054cd59">
<parameter type-id="a300c26a" />
<parameter type-id="5ff4f8d8" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="6f70a137" />
</function-type>
<function-type id="c13ec1a5">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="6f70a137" />
</function-type>
<function-type id="19d2beb0">
<parameter type-id="5e1fb315" />
<return type-id="5e1fb315" />
</function-type>
<function-type id="9b8e1bed">
<parameter type-id="0013bf71" />
<parameter type-id="80f4b756" />
<parameter type-id="ce26735c" />
<parameter type-id="31ccd99f" />
<parameter type-id="222e3d4c" />
<return type-id="5e1fb315" />
</function-type>
<function-type id="f1014ee8">
<parameter type-id="071db145" />
<parameter type-id="84fe87e5" />
<parameter type-id="222e3d4c" />
<return type-id="4f67f8c8" />
</function-type>
<function-type id="a0217b0e">
<parameter type-id="4f67f8c8" />
<return type-id="4f67f8c8" />
</function-type>
<function-type id="62f052b6">
<parameter type-id="589cbe98" />
<parameter type-id="8e405c40" />
<return type-id="4f67f8c8" />
</function-type>
<function-type id="e3af999f">
<parameter type-id="8371e9e8" />
<parameter type-id="071db145" />
<parameter type-id="84fe87e5" />
<parameter type-id="222e3d4c" />
<return type-id="4f67f8c8" />
</function-type>
<function-type id="03db2709">
<parameter type-id="8371e9e8" />
<parameter type-id="f9194281" />
<parameter type-id="84fe87e5" />
<parameter type-id="222e3d4c" />
<return type-id="4f67f8c8" />
</function-type>
<function-type id="ab8554e4">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="7858352a" />
</function-type>
<function-type id="ca0c76c9">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="d3e508eb" />
</function-type>
<function-type id="459442d2">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="886c7f30" />
</function-type>
<function-type id="f33b4bd6">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="441e6dec" />
</function-type>
<function-type id="9ea32e93">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="d5e38b35" />
</function-type>
<function-type id="97c9d78f">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="eaaad299" />
</function-type>
<function-type id="6566ee8a">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="fd0a5178" />
</function-type>
<function-type id="92fd470a">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="3cd61980" />
</function-type>
<function-type id="034dfaf3">
<parameter type-id="a300c26a" />
<parameter type-id="ce26735c" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="91e6d5a3" />
</function-type>
<function-type id="14087554">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="8ace9de2" />
</function-type>
<function-type id="021541c1">
<parameter type-id="80f4b756" />
<parameter type-id="8f0c03b8" />
<parameter type-id="222e3d4c" />
<return type-id="ef85cdd1" />
</function-type>
<function-type id="ce2d135c">
<parameter type-id="9a6568c4" />
<return type-id="9a6568c4" />
</function-type>
<function-type id="61a0fa1b">
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="58f54178" />
<parameter type-id="192c673e" />
<parameter type-id="8520c980" />
<return type-id="9a6568c4" />
</function-type>
<function-type id="98f200e1">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="4988236b" />
</function-type>
<function-type id="6b1a1f82">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="40c82f70" />
</function-type>
<function-type id="7051bb8c">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="2c994d22" />
</function-type>
<function-type id="2a769d06">
<parameter type-id="a300c26a" />
<parameter type-id="f46be515" />
<parameter type-id="1764f579" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="00a9a5f1" />
</function-type>
<function-type id="ef07d1bf">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="00a9a5f1" />
</function-type>
<function-type id="57cc1245">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="b9c8d997" />
</function-type>
<function-type id="7a226e47">
<parameter type-id="0013bf71" />
<parameter type-id="5e1fb315" />
<parameter type-id="47f6275e" />
<parameter type-id="222e3d4c" />
<return type-id="e79e3228" />
</function-type>
<function-type id="82c905ab">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="d0281c85" />
</function-type>
<function-type id="d6460914">
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="eb707e7a" />
</function-type>
<function-type id="40ce9bc4">
<parameter type-id="071db145" />
<parameter type-id="8e405c40" />
<return type-id="9344fdf7" />
</function-type>
<function-type id="7e2e6e04">
<parameter type-id="80f4b756" />
<parameter type-id="222e3d4c" />
<return type-id="f9465e2b" />
</function-type>
<function-type id="468d7240">
<parameter type-id="9344fdf7" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="222e3d4c" />
<return type-id="3865d3b8" />
</function-type>
<function-type id="15d81d90">
<parameter type-id="84fe87e5" />
<return type-id="26a90f95" />
</function-type>
<function-type id="1db5e9d7">
<parameter type-id="80f4b756" />
<return type-id="568fa082" />
</function-type>
<function-type id="395b5ff1">
<parameter type-id="c0ba08be" />
<return type-id="d2abf35d" />
</function-type>
<function-type id="80bfc04e">
<parameter type-id="c0ba08be" />
<parameter type-id="222e3d4c" />
<return type-id="d2abf35d" />
</function-type>
<function-type id="a8289c83">
<parameter type-id="c2ddba84" />
<return type-id="d2abf35d" />
</function-type>
<function-type id="999fca6e">
<parameter type-id="a300c26a" />
<return type-id="5ff4f8d8" />
</function-type>
<function-type id="40b64c65">
<parameter type-id="a300c26a" />
<return type-id="84fe87e5" />
</function-type>
<function-type id="ff12af1d">
<parameter type-id="269d5a72" />
<return type-id="84fe87e5" />
</function-type>
<function-type id="5bdbe712">
<parameter type-id="c48a30ab" />
<return type-id="84fe87e5" />
</function-type>
<function-type id="ee40c2fb">
<parameter type-id="6bdeefd3" />
<return type-id="e079d173" />
</function-type>
<function-type id="eecdf6ce">
<parameter type-id="a300c26a" />
<return type-id="589cbe98" />
</function-type>
<function-type id="fbcd6065">
<parameter type-id="c48a30ab" />
<parameter type-id="80f4b756" />
<return type-id="c48a30ab" />
</function-type>
<function-type id="243b8000">
<parameter type-id="80f4b756" />
<parameter type-id="8d8f6afc" />
<parameter type-id="222e3d4c" />
<return type-id="8371e9e8" />
</function-type>
<function-type id="e618bfe5">
<parameter type-id="c48a30ab" />
<parameter type-id="80f4b756" />
<return type-id="69a7892b" />
</function-type>
<function-type id="328726de">
<parameter type-id="c48a30ab" />
<parameter type-id="8e405c40" />
<return type-id="69a7892b" />
</function-type>
<function-type id="4d4034ba">
<parameter type-id="c757c50c" />
<return type-id="80f4b756" />
</function-type>
<function-type id="0f020989">
<parameter type-id="a5b25db4" />
<parameter type-id="6bdeefd3" />
<return type-id="80f4b756" />
</function-type>
<function-type id="3a12c7ce">
<parameter type-id="c0ba08be" />
<parameter type-id="8e405c40" />
<return type-id="80f4b756" />
</function-type>
<function-type id="7d78add8">
<parameter type-id="c2ddba84" />
<parameter type-id="8e405c40" />
<return type-id="80f4b756" />
</function-type>
<function-type id="81408098">
<parameter type-id="a300c26a" />
<return type-id="80f4b756" />
</function-type>
<function-type id="f0f2bf56">
<parameter type-id="a300c26a" />
<parameter type-id="8e405c40" />
<return type-id="80f4b756" />
</function-type>
<function-type id="174bd010">
<parameter type-id="589cbe98" />
<parameter type-id="8e405c40" />
<return type-id="80f4b756" />
</function-type>
<function-type id="45196641">
<parameter type-id="c48a30ab" />
<return type-id="80f4b756" />
</function-type>
<function-type id="6107559a">
<parameter type-id="9a4610c2" />
<return type-id="80f4b756" />
</function-type>
<function-type id="53ef3369">
<parameter type-id="69a7892b" />
<return type-id="80f4b756" />
</function-type>
<function-type id="8d2ccc94">
<parameter type-id="69a7892b" />
<return type-id="8718779f" />
</function-type>
<function-type id="9076df61">
<parameter type-id="bec3b501" />
<parameter type-id="c0ba08be" />
<parameter type-id="d2abf35d" />
<parameter type-id="8e405c40" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="8ed5f59f">
<parameter type-id="bec3b501" />
<parameter type-id="c0ba08be" />
<parameter type-id="d2abf35d" />
<parameter type-id="8e405c40" />
<parameter type-id="192c673e" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="d5f41612">
<parameter type-id="bec3b501" />
<parameter type-id="192c673e" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="bb033754">
<parameter type-id="6690ca5b" />
<parameter type-id="1a59d9af" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="f242960e">
<parameter type-id="d5c31de1" />
<parameter type-id="80f4b756" />
<parameter type-id="4f67f8c8" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="cb13924d">
<parameter type-id="d5c31de1" />
<parameter type-id="80f4b756" />
<parameter type-id="13956559" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="fd79f4ab">
<parameter type-id="4f67f8c8" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="c34ddd48">
<parameter type-id="4f67f8c8" />
<parameter type-id="b75412b0" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="26974fef">
<parameter type-id="4f67f8c8" />
<parameter type-id="80f4b756" />
<parameter type-id="a5b25db4" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="941c819a">
<parameter type-id="4f67f8c8" />
<parameter type-id="80f4b756" />
<parameter type-id="fbe68e48" />
<parameter type-id="a0eb0f08" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="c58fa708">
<parameter type-id="a23eb6f6" />
<parameter type-id="80f4b756" />
<parameter type-id="8718779f" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="7dd7c49c">
<parameter type-id="ef85cdd1" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="a98e16bb">
<parameter type-id="9a6568c4" />
<parameter type-id="6aec7e67" />
<parameter type-id="f9194281" />
<parameter type-id="192c673e" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="7b484b22">
<parameter type-id="e79e3228" />
<parameter type-id="c0ba08be" />
<parameter type-id="d2abf35d" />
<parameter type-id="8e405c40" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="8310620b">
<parameter type-id="f9465e2b" />
<parameter type-id="80f4b756" />
<parameter type-id="faaa8cf3" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="343ef3bb">
<parameter type-id="f9465e2b" />
<parameter type-id="80f4b756" />
<parameter type-id="bbb9c8d7" />
<parameter type-id="8e405c40" />
<parameter type-id="192c673e" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="81eae332">
<parameter type-id="ca735dc8" />
<parameter type-id="8e405c40" />
<parameter type-id="d2abf35d" />
<parameter type-id="ca735dc8" />
<parameter type-id="8e405c40" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="1afdd39e">
<parameter type-id="ca735dc8" />
<parameter type-id="8e405c40" />
<parameter type-id="d2abf35d" />
<parameter type-id="ca735dc8" />
<parameter type-id="8e405c40" />
<parameter type-id="192c673e" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="1d39b73a">
<parameter type-id="d2abf35d" />
<parameter type-id="d2abf35d" />
<parameter type-id="d2abf35d" />
<parameter type-id="d2abf35d" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="25c54056">
<parameter type-id="d2abf35d" />
<parameter type-id="d2abf35d" />
<parameter type-id="d2abf35d" />
<parameter type-id="d2abf35d" />
<parameter type-id="192c673e" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="93bc5cfb">
<parameter type-id="a5b25db4" />
<parameter type-id="80f4b756" />
<parameter type-id="8f8d4a60" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="1a5ac872">
<parameter type-id="a5b25db4" />
<parameter type-id="f9194281" />
<parameter type-id="3865d3b8" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="e31c3b00">
<parameter type-id="c0ba08be" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="79c5a357">
<parameter type-id="c0ba08be" />
<parameter type-id="80f4b756" />
<parameter type-id="61c923d7" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="4563934d">
<parameter type-id="c0ba08be" />
<parameter type-id="61c923d7" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="550308e0">
<parameter type-id="5e98b2ff" />
<parameter type-id="8e405c40" />
<parameter type-id="ab7238d4" />
<parameter type-id="8e405c40" />
<parameter type-id="ca735dc8" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="990187bc">
<parameter type-id="5e98b2ff" />
<parameter type-id="8e405c40" />
<parameter type-id="ab7238d4" />
<parameter type-id="8e405c40" />
<parameter type-id="ca735dc8" />
<parameter type-id="192c673e" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="cbca9019">
<parameter type-id="5e98b2ff" />
<parameter type-id="8e405c40" />
<parameter type-id="ab7238d4" />
<parameter type-id="8e405c40" />
<parameter type-id="61c923d7" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="4a8cdcc8">
<parameter type-id="a300c26a" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="61c72f46">
<parameter type-id="a300c26a" />
<parameter type-id="80f4b756" />
<parameter type-id="3f6b928d" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="c2b244b6">
<parameter type-id="a300c26a" />
<parameter type-id="80f4b756" />
<parameter type-id="8110743f" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="c719134c">
<parameter type-id="589cbe98" />
<parameter type-id="80f4b756" />
<parameter type-id="c2abba53" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="b39e1d37">
<parameter type-id="c48a30ab" />
<parameter type-id="a23eb6f6" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="cf684089">
<parameter type-id="8371e9e8" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="57b303e0">
<parameter type-id="ce26735c" />
<parameter type-id="80f4b756" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="fb0b9ab6">
<parameter type-id="69a7892b" />
<parameter type-id="bbb9c8d7" />
<parameter type-id="8e405c40" />
<parameter type-id="361f7a7d" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="5113b296">
<parameter type-id="80f4b756" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="de6add74">
<parameter type-id="80f4b756" />
<parameter type-id="58905a96" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="956515ad">
<parameter type-id="80f4b756" />
<parameter type-id="80f4b756" />
<parameter type-id="80f4b756" />
<parameter type-id="470a698e" />
<parameter type-id="192c673e" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="3315d507">
<parameter type-id="80f4b756" />
<parameter type-id="470a698e" />
<parameter type-id="192c673e" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="12cf478b">
<parameter type-id="0013bf71" />
<parameter type-id="b439c6cb" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="c36016b9">
<parameter type-id="bbb9c8d7" />
<parameter type-id="bbb9c8d7" />
<parameter type-id="192c673e" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="a2f8b74a">
<parameter type-id="f9194281" />
<parameter type-id="192c673e" />
<parameter type-id="f9194281" />
<parameter type-id="192c673e" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="b439c6cb" />
</function-type>
<function-type id="ae2eaa42">
<return type-id="579b8af9" />
</function-type>
<function-type id="ae2eaa43">
<return type-id="1d1f8f59" />
</function-type>
<function-type id="bb08b9e1">
<parameter type-id="222e3d4c" />
<return type-id="8e405c40" />
</function-type>
<function-type id="c4ef0618">
<parameter type-id="9344fdf7" />
<return type-id="8e405c40" />
</function-type>
<function-type id="7bac8a15">
<parameter type-id="c757c50c" />
<return type-id="bbb9c8d7" />
</function-type>
<function-type id="143e555f">
<parameter type-id="c0ba08be" />
<return type-id="8e405c40" />
</function-type>
<function-type id="2cf3c20d">
<parameter type-id="c0ba08be" />
<parameter type-id="8e405c40" />
<return type-id="8e405c40" />
</function-type>
<function-type id="441de8d5">
<parameter type-id="c2ddba84" />
<return type-id="8e405c40" />
</function-type>
<function-type id="448491bf">
<parameter type-id="c2ddba84" />
<parameter type-id="8e405c40" />
<return type-id="8e405c40" />
</function-type>
<function-type id="55d8f31f">
<parameter type-id="a300c26a" />
<return type-id="8e405c40" />
</function-type>
<function-type id="55c9eacd">
<parameter type-id="589cbe98" />
<return type-id="8e405c40" />
</function-type>
<function-type id="16dfd748">
<parameter type-id="c48a30ab" />
<return type-id="8e405c40" />
</function-type>
<function-type id="59e8f240">
<parameter type-id="825ad443" />
<return type-id="bbb9c8d7" />
</function-type>
<function-type id="9f384004">
<parameter type-id="69a7892b" />
<return type-id="8e405c40" />
</function-type>
<function-type id="d76695ae">
<parameter type-id="3baf70f1" />
<return type-id="48b5725f" />
</function-type>
<function-type id="b57b4ab6">
<parameter type-id="d02ea8c1" />
<return type-id="48b5725f" />
</function-type>
<function-type id="e0ecbfea">
<parameter type-id="b34b1a25" />
<return type-id="48b5725f" />
</function-type>
<function-type id="cda923ac">
<parameter type-id="36642c37" />
<return type-id="48b5725f" />
</function-type>
<function-type id="f88b5d33">
<parameter type-id="9f54f092" />
<return type-id="48b5725f" />
</function-type>
<function-type id="422b61fa">
<parameter type-id="bec3b501" />
<return type-id="48b5725f" />
</function-type>
<function-type id="e5489aca">
<parameter type-id="791632b1" />
<return type-id="48b5725f" />
</function-type>
<function-type id="3a82a59e">
<parameter type-id="a16a87c5" />
<return type-id="48b5725f" />
</function-type>
<function-type id="4f20bd9f">
<parameter type-id="285351be" />
<return type-id="48b5725f" />
</function-type>
<function-type id="7a6ba62d">
<parameter type-id="957fe8f0" />
<return type-id="48b5725f" />
</function-type>
<function-type id="1e0d2e09">
<parameter type-id="2774f748" />
<return type-id="48b5725f" />
</function-type>
<function-type id="2e3c9231">
<parameter type-id="af4c8b00" />
<return type-id="48b5725f" />
</function-type>
<function-type id="4fd349d0">
<parameter type-id="e6137bc7" />
<return type-id="48b5725f" />
</function-type>
<function-type id="02a4c5e0">
<parameter type-id="1dac1617" />
<return type-id="48b5725f" />
</function-type>
<function-type id="513ca2be">
<parameter type-id="e1be4675" />
<return type-id="48b5725f" />
</function-type>
<function-type id="51717626">
<parameter type-id="bd88c78d" />
<return type-id="48b5725f" />
</function-type>
<function-type id="920e56d8">
<parameter type-id="6690ca5b" />
<return type-id="48b5725f" />
</function-type>
<function-type id="5d9a62a8">
<parameter type-id="e6eeafe3" />
<return type-id="48b5725f" />
</function-type>
<function-type id="24c73a76">
<parameter type-id="d5c31de1" />
<return type-id="48b5725f" />
</function-type>
<function-type id="1c9e65fe">
<parameter type-id="4d27e691" />
<return type-id="48b5725f" />
</function-type>
<function-type id="51b6c92c">
<parameter type-id="6f70a137" />
<return type-id="48b5725f" />
</function-type>
<function-type id="7ca74b3a">
<parameter type-id="5e1fb315" />
<return type-id="48b5725f" />
</function-type>
<function-type id="3658ca8a">
<parameter type-id="6ae72c2d" />
<return type-id="48b5725f" />
</function-type>
<function-type id="403c4181">
<parameter type-id="4f67f8c8" />
<return type-id="48b5725f" />
</function-type>
<function-type id="46d3d633">
<parameter type-id="e2accbc6" />
<return type-id="48b5725f" />
</function-type>
<function-type id="b428e6f7">
<parameter type-id="7858352a" />
<return type-id="48b5725f" />
</function-type>
<function-type id="fd600934">
<parameter type-id="d3e508eb" />
<return type-id="48b5725f" />
</function-type>
<function-type id="cbd8ff8d">
<parameter type-id="886c7f30" />
<return type-id="48b5725f" />
</function-type>
<function-type id="a99499e1">
<parameter type-id="441e6dec" />
<return type-id="48b5725f" />
</function-type>
<function-type id="cb933356">
<parameter type-id="a23eb6f6" />
<parameter type-id="80f4b756" />
<parameter type-id="d94c418b" />
<return type-id="48b5725f" />
</function-type>
<function-type id="c8236bf6">
<parameter type-id="d5e38b35" />
<return type-id="48b5725f" />
</function-type>
<function-type id="0d5bc04e">
<parameter type-id="eaaad299" />
<return type-id="48b5725f" />
</function-type>
<function-type id="f914e705">
<parameter type-id="fd0a5178" />
<return type-id="48b5725f" />
</function-type>
<function-type id="3f51b411">
<parameter type-id="3cd61980" />
<return type-id="48b5725f" />
</function-type>
<function-type id="bb599c9b">
<parameter type-id="8ace9de2" />
<return type-id="48b5725f" />
</function-type>
<function-type id="f7adefda">
<parameter type-id="ef85cdd1" />
<return type-id="48b5725f" />
</function-type>
<function-type id="c1ce572a">
<parameter type-id="0aa34221" />
<return type-id="48b5725f" />
</function-type>
<function-type id="85240a8d">
<parameter type-id="9a6568c4" />
<return type-id="48b5725f" />
</function-type>
<function-type id="dbb56d47">
<parameter type-id="fba42eaa" />
<return type-id="48b5725f" />
</function-type>
<function-type id="1b9a31c0">
<parameter type-id="4988236b" />
<return type-id="48b5725f" />
</function-type>
<function-type id="ff3d89c1">
<parameter type-id="40c82f70" />
<return type-id="48b5725f" />
</function-type>
<function-type id="10528c37">
<parameter type-id="2c994d22" />
<return type-id="48b5725f" />
</function-type>
<function-type id="9273d2d2">
<parameter type-id="00a9a5f1" />
<return type-id="48b5725f" />
</function-type>
<function-type id="00661238">
<parameter type-id="b9c8d997" />
<return type-id="48b5725f" />
</function-type>
<function-type id="8732bea9">
<parameter type-id="e79e3228" />
<return type-id="48b5725f" />
</function-type>
<function-type id="f4da909b">
<parameter type-id="a008b926" />
<return type-id="48b5725f" />
</function-type>
<function-type id="e1ac248a">
<parameter type-id="d0281c85" />
<return type-id="48b5725f" />
</function-type>
<function-type id="7fe5f927">
<parameter type-id="eb707e7a" />
<return type-id="48b5725f" />
</function-type>
<function-type id="c2bdef5c">
<parameter type-id="b29ba2e7" />
<return type-id="48b5725f" />
</function-type>
<function-type id="eca43078">
<parameter type-id="f9465e2b" />
<return type-id="48b5725f" />
</function-type>
<function-type id="577f94c8">
<parameter type-id="6ac5fb93" />
<return type-id="48b5725f" />
</function-type>
<function-type id="5c287c02">
<parameter type-id="1c62e467" />
<parameter type-id="192c673e" />
<return type-id="48b5725f" />
</function-type>
<function-type id="c5c76c9c">
<parameter type-id="192c673e" />
<return type-id="48b5725f" />
</function-type>
<function-type id="24b58579">
<parameter type-id="3baf70f1" />
<parameter type-id="8e405c40" />
<parameter type-id="8e405c40" />
<parameter type-id="222e3d4c" />
<return type-id="192c673e" />
</function-type>
<function-type id="a9c7aea1">
<parameter type-id="a5b25db4" />
<parameter type-id="3865d3b8" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="192c673e" />
</function-type>
<function-type id="3928bc9e">
<parameter type-id="a5b25db4" />
<parameter type-id="f9194281" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="192c673e" />
</function-type>
<function-type id="c077e500">
<parameter type-id="a5b25db4" />
<parameter type-id="f9194281" />
<parameter type-id="8e405c40" />
<parameter type-id="c2abba53" />
<parameter type-id="7c55e02b" />
<parameter type-id="3baf70f1" />
<parameter type-id="222e3d4c" />
<return type-id="192c673e" />
</function-type>
<function-type id="a99bf88b">
<parameter type-id="c48a30ab" />
<parameter type-id="a5b25db4" />
<return type-id="f9194281" />
</function-type>
</abi-instr>
</abi-corpus>
