/* Datasets of an HDF5 file. */
#include <hdf5.h>

#include "io/read/formats.h"

bool axn_is_hdf5(const char *path) {
    htri_t answer = 0;
    H5E_BEGIN_TRY { answer = H5Fis_hdf5(path); }
    H5E_END_TRY;
    return answer > 0;
}

/* Negative unless name is a dataset of numbers. h5py stores booleans as an enumeration. */
static hid_t open_numeric(hid_t file, const char *name) {
    hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    if (dataset < 0) return dataset;
    hid_t type = H5Dget_type(dataset);
    H5T_class_t kind = H5Tget_class(type);
    H5Tclose(type);
    if (kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM) return dataset;
    H5Dclose(dataset);
    return -1;
}

static herr_t list_numeric(hid_t file, const char *name, const H5L_info_t *link, void *names) {
    hid_t dataset = link->type == H5L_TYPE_HARD ? open_numeric(file, name) : -1;
    if (dataset < 0) return 0;
    g_ptr_array_add(names, g_strconcat("/", name, NULL));
    return H5Dclose(dataset);
}

static axn_status read_dataset(hid_t dataset, axn_array **out, axn_error *err) {
    hsize_t extent[H5S_MAX_RANK];
    hid_t space = H5Dget_space(dataset);
    int rank = H5Sget_simple_extent_dims(space, extent, NULL);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    if (rank < 0 || count == 0) return axn_fail(err, AXN_ERR_INPUT, "the array is empty");
    int64_t shape[H5S_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) shape[axis] = (int64_t)extent[axis];
    AXN_TRY(axn_array_create(rank, shape, out, err));
    if (H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, (*out)->values) >= 0)
        return AXN_OK;
    return axn_fail(err, AXN_ERR_INPUT,
                    "the dataset is damaged, or packed with a filter that this HDF5 library lacks "
                    "(such as lzf); save it plain or with gzip");
}

static axn_status read_named(hid_t file, const char *name, axn_content *out, axn_error *err) {
    hid_t dataset = name ? open_numeric(file, name) : -1;
    if (dataset < 0) {
        g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
        H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, list_numeric, names);
        guint index;
        AXN_TRY(axn_choose_array(names, name, &index, err));
        dataset = open_numeric(file, names->pdata[index]);
    }
    axn_status status = read_dataset(dataset, &out->dense, err);
    H5Dclose(dataset);
    return status;
}

static axn_status read_path(const char *path, const char *name, axn_content *out, axn_error *err) {
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (file < 0)
        return axn_fail(err, AXN_ERR_INPUT,
                        "the HDF5 file is truncated or damaged, or another program has it open "
                        "for writing");
    axn_status status = read_named(file, name, out, err);
    H5Fclose(file);
    return status;
}

axn_status axn_read_hdf5(const char *path, const char *name, axn_content *out, axn_error *err) {
    axn_status status = AXN_OK;
    H5E_BEGIN_TRY { status = read_path(path, name, out, err); }
    H5E_END_TRY;
    return status;
}
